#include "model/simulation/simulate.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "model/schedule/critical_path.hpp"
#include "model/simulation/folding.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/exchange.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

/// SimGrid takes any number of transfers up to this, and more if links are contended.
constexpr std::size_t few_transfers = 1'000;

/// Its time grows with the transfers times those in flight. This much takes it about half a second.
constexpr double most_sharing_work = 3e6;

double sharing_work(const Schedule& schedule, const Execution& queued) {
  const auto transfers = static_cast<double>(schedule.transfers().size());
  constexpr double work_of_one = 100;
  if (transfers * work_of_one > most_sharing_work) return transfers * work_of_one;
  std::vector<std::pair<double, int>> changes;
  for (Op op = 0; op < schedule.size(); ++op) {
    if (schedule[op].transfer < 0) continue;
    changes.emplace_back(queued.timings[op].start_seconds, 1);
    changes.emplace_back(queued.timings[op].end_seconds, -1);
  }
  std::ranges::sort(changes);
  double in_flight = 0;
  double work = 0;
  for (const auto& [seconds, change] : changes) work += (in_flight += change) + work_of_one / 2;
  return work;
}

/// A wait for a link that is shorter than this share of a step cannot matter.
constexpr double negligible_queue = 1e-3;

Folding folding_for(const Run& run, const Fidelity& fidelity) {
  return fidelity.operations ? folded(run, *fidelity.operations) : unfolded(run);
}

void fill_schedule(Job& job, long rounds) {
  const Runtime runtime = job.run.runtime;
  if (job.run.is_probe()) return mpi::schedule_probe(job);
  if (job.run.workload == applications::nbody()) {
    constexpr std::array by_runtime{mpi::schedule_nbody, starpu::schedule_nbody,
                                    mpp::schedule_nbody};
    return by_runtime[static_cast<std::size_t>(runtime)](job, rounds);
  }
  constexpr std::array by_runtime{mpi::schedule_graphs, starpu::schedule_graphs,
                                  mpp::schedule_graphs};
  by_runtime[static_cast<std::size_t>(runtime)](job);
}

class Simulation {
 public:
  Simulation(CostModel model, Network& network, const Run& run, const Fidelity& fidelity)
      : model_(std::move(model)),
        network_(network),
        run_(model_.resolved(run)),
        fidelity_(fidelity),
        folding_(folding_for(run_, fidelity)) {}

  Outcome run() && {
    CriticalPath total = whole_run(folding_.rounds);
    if (folding_.omits_rounds) {
      const long fewer = folding_.rounds / 2;
      const CriticalPath difference = CriticalPath(total).add(whole_run(fewer), -1);
      total.add(difference, static_cast<double>(folding_.all_rounds - folding_.rounds) /
                                static_cast<double>(folding_.rounds - fewer));
    }
    if (run_.workload == applications::stream())
      total = CriticalPath().add(total, 1.0 / stream_window);
    if (!run_.is_probe()) add_start(total);
    describe_path(total);
    outcome_.method = fidelity_.sharing == Sharing::link_queues ? "link queues" : outcome_.method;
    if (folding_.steps < run_.steps)
      outcome_.method += fmt::format("; {} of {} steps", folding_.steps, run_.steps);
    if (folding_.rounds < folding_.all_rounds) {
      outcome_.method += fmt::format("; {} of {} rounds", folding_.rounds, folding_.all_rounds);
    }
    outcome_.timeline.title = fmt::format("predicted ({}): {}", outcome_.method, describe(run_));
    return std::move(outcome_);
  }

 private:
  Execution execute(const Schedule& schedule) {
    const std::size_t transfers = schedule.transfers().size();
    // Two schedules that are subtracted must be timed the same way.
    if (fidelity_.sharing == Sharing::automatic && transfers > few_transfers) {
      Execution queued = execute_with_link_queues(schedule);
      const double seconds = std::ranges::max(queued.timings, {}, &Timing::end_seconds).end_seconds;
      const double rounds = static_cast<double>(folding_.steps * (folding_.rounds + 1));
      if (queued.longest_queue_seconds < negligible_queue * seconds / rounds ||
          sharing_work(schedule, queued) > most_sharing_work) {
        fidelity_.sharing = Sharing::link_queues;
        return queued;
      }
    }
    if (fidelity_.sharing == Sharing::link_queues) return execute_with_link_queues(schedule);
    fidelity_.sharing = Sharing::simgrid;
    outcome_.method = "simgrid";
    return execute_on_simgrid(schedule, network_);
  }

  /// The critical path up to the end of each of the steps in `ends`, in a run of the last of them.
  std::vector<CriticalPath> critical_paths(const std::vector<long>& ends, long rounds) {
    Run shortened = run_;
    shortened.steps = ends.back();
    Job job(model_, network_, shortened, fidelity_.seed);
    fill_schedule(job, rounds);
    const Execution execution = execute(job.schedule);
    if (fidelity_.with_timeline && outcome_.timeline.spans.empty())
      outcome_.timeline = timeline_of(job.schedule, execution);
    devices_ = job.devices();
    std::vector<CriticalPath> list;
    for (const long end : ends) list.push_back(critical_path_until(end, job.schedule, execution));
    return list;
  }

  CriticalPath whole_run(long rounds) {
    const long steps = folding_.steps;
    if (steps == run_.steps) return critical_paths({steps}, rounds).front();
    const long typical_steps = folding_.end_typical_step - folding_.first_typical_step;
    CriticalPath total;
    CriticalPath typical;
    if (run_.runtime == Runtime::mpi || typical_steps == steps) {
      const auto marks =
          critical_paths({folding_.first_typical_step, folding_.end_typical_step, steps}, rounds);
      total = marks[2];
      typical.add(marks[1], 1).add(marks[0], -1);
    } else {
      // Where work of later steps runs ahead, only a shorter run shows what steps add.
      total = critical_paths({steps}, rounds).front();
      typical.add(total, 1).add(critical_paths({steps - typical_steps}, rounds).front(), -1);
    }
    return total.add(typical,
                     static_cast<double>(run_.steps - steps) / static_cast<double>(typical_steps));
  }

  /// What a run pays once: ranks leaving the barrier apart, first contacts, the last wait.
  void add_start(CriticalPath& total) {
    const double default_seconds = run_.runtime == Runtime::mpi ? 2e-6 : 50e-6;
    const ParameterId id = model_.parameters.obtain(
        {fmt::format("{}.start", name_of(run_.runtime)), "s", default_seconds, 2});
    total.seconds += model_.parameters[id].value;
    total.add({id, Part::overhead, static_cast<float>(model_.parameters[id].value)});
  }

  void describe_path(CriticalPath total) {
    outcome_.seconds = total.seconds;
    outcome_.amounts = total.amounts;
    total.parameter_seconds.resize(model_.parameters.all().size());
    for (std::size_t id = 0; id < total.parameter_seconds.size(); ++id) {
      const bool idle = std::abs(total.parameter_seconds[id]) < 1e-7 * total.seconds;
      if (idle && !fidelity_.with_idle_parameters) continue;
      outcome_.influences.push_back({model_.parameters.all()[id], total.parameter_seconds[id]});
    }
    auto& parts = outcome_.part_seconds = total.part_seconds;
    // While the busiest worker computes more than the average one, the others wait.
    double& kernel = parts[static_cast<std::size_t>(Part::kernel)];
    const double surplus =
        std::max(0.0, kernel - total.amounts.kernel_seconds / static_cast<double>(devices_));
    kernel -= surplus;
    parts[static_cast<std::size_t>(Part::waiting)] += surplus;
    outcome_.throughput_share =
        (kernel + surplus + parts[static_cast<std::size_t>(Part::underfill)] +
         parts[static_cast<std::size_t>(Part::bandwidth)]) /
        total.seconds;
    outcome_.throughput_share = std::clamp(outcome_.throughput_share, 0.0, 1.0);
    // Subtracting two paths can leave a small part just below zero.
    for (double& part : parts) part = std::max(part, 0.0);
    const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
    for (double& part : parts) part *= total.seconds / sum;
  }

  CostModel model_;
  Network& network_;
  Run run_;
  Fidelity fidelity_;
  Folding folding_;
  long devices_ = 1;
  Outcome outcome_;
};

}  // namespace

long nodes_needed(const Run& run) { return run.nodes + (run.head == HeadNode::own ? 1 : 0); }

void check_simulable(const Run& run, const platforms::Platform& platform,
                     const Fidelity& fidelity) {
  check_fits(run, platform);
  folding_for(run, fidelity);
}

Outcome simulate(CostModel model, Network& network, const Run& run, const Fidelity& fidelity) {
  return Simulation(std::move(model), network, run, fidelity).run();
}

}  // namespace orrery::model
