#include "model/simulation/simulate.hpp"

#include <fmt/format.h>

#include "model/schedule/timeline.hpp"
#include "model/simulation/attribution.hpp"
#include "model/simulation/folding.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

Folding folding_for(Outline outline, const platforms::Platform& platform,
                    const Fidelity& fidelity) {
  outline.steps.like_owners &= platform.starts_alike(outline.nodes);
  return fidelity.operations ? folded(outline, *fidelity.operations) : unfolded(outline);
}

/// Simulates the steps and rounds that folding keeps, and extrapolates the others.
class Simulation {
 public:
  Simulation(CostModel model, Network& network, const Run& run, const Fidelity& fidelity)
      : model_(std::move(model)),
        network_(network),
        run_(model_.resolved(run)),
        fidelity_(fidelity) {}

  Outcome run() && {
    CriticalPath total = CriticalPath().add(all_rounds(), all_.share);
    total.amounts.scale(window_.weight());
    if (!run_.is_probe()) add_start(total);
    Outcome outcome = attribute(total, model_.parameters, devices_, fidelity_.with_idle_parameters);
    outcome.method = fidelity_.sharing == Sharing::fair ? "fair sharing" : "simgrid";
    if (folding_.steps < all_.count)
      outcome.method += fmt::format("; {} of {} steps", folding_.steps, all_.count);
    if (folding_.rounds < all_.rounds.count) {
      outcome.method += fmt::format("; {} of {} rounds", folding_.rounds, all_.rounds.count);
    }
    if (const auto [all, some] = folds_.rounds; some > 0)
      outcome.method += fmt::format("; {} of {} rounds", some, all);
    if (folds_.segments > 0) outcome.method += fmt::format("; 3 of {} segments", folds_.segments);
    if (folds_.nodes || !window_.is_whole())
      outcome.method +=
          fmt::format("; {} of {} nodes", folds_.nodes ? 1 : window_.nodes, run_.nodes);
    outcome.algorithms = std::move(algorithms_);
    outcome.timeline = std::move(timeline_);
    outcome.timeline.title = fmt::format("predicted ({}): {}", outcome.method, describe(run_));
    return outcome;
  }

 private:
  /// The critical path up to the end of each of the steps in `ends`, in a run of the last of them.
  std::vector<CriticalPath> critical_paths(const std::vector<long>& ends, long rounds) {
    Job job(model_, network_, run_, fidelity_.seed, window_);
    if (fidelity_.operations) job.call_operations = *fidelity_.operations / folding_.steps;
    lower(job, all_.period == 0 ? run_.steps : ends.back(), rounds);
    folds_ = job.folds;
    algorithms_.assign(job.algorithms.begin(), job.algorithms.end());
    const Execution execution = execute(job.schedule, network_, fidelity_.sharing);
    if (fidelity_.with_timeline && timeline_.spans.empty())
      timeline_ = timeline_of(job.schedule, execution);
    devices_ = devices_in_use(job);
    std::vector<CriticalPath> paths;
    for (const long end : ends) paths.push_back(critical_path_until(end, job.schedule, execution));
    return paths;
  }

  CriticalPath all_steps(long rounds) {
    const long steps = folding_.steps;
    if (steps == all_.count) return critical_paths({steps}, rounds).front();
    const long typical_steps = folding_.end_typical_step - folding_.first_typical_step;
    CriticalPath total;
    CriticalPath typical;
    if (!outline_.runs_ahead || typical_steps == steps) {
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
                     static_cast<double>(all_.count - steps) / static_cast<double>(typical_steps));
  }

  /// Rounds that overlap carry the weight of those left out; sequential ones are extrapolated.
  CriticalPath all_rounds() {
    const long rounds = folding_.rounds;
    CriticalPath total = all_steps(rounds);
    if (!all_.rounds.sequential || rounds == all_.rounds.count) return total;
    const long fewer = rounds / 2;
    const CriticalPath difference = CriticalPath(total).add(all_steps(fewer), -1);
    return total.add(difference, static_cast<double>(all_.rounds.count - rounds) /
                                     static_cast<double>(rounds - fewer));
  }

  /// What a run pays once: ranks leaving the barrier apart, first contacts, the last wait.
  void add_start(CriticalPath& total) {
    const double default_seconds = run_.runtime == Runtime::mpi ? 2e-6 : 50e-6;
    const ParameterId id = model_.parameters.obtain(
        {fmt::format("{}.start", name_of(run_.runtime)), "s", default_seconds, 2});
    total.seconds += model_.parameters[id].value;
    total.add({id, Part::overhead, static_cast<float>(model_.parameters[id].value)});
  }

  CostModel model_;
  Network& network_;
  Run run_;
  Fidelity fidelity_;
  Outline outline_ = outline_of(run_);
  const Steps& all_ = outline_.steps;
  Folding folding_ = folding_for(outline_, network_.platform(), fidelity_);
  Window window_{folding_.nodes > 0 ? folding_.nodes : run_.nodes, run_.nodes,
                 all_.rounds.sequential};
  long devices_ = 1;
  Folds folds_;
  std::vector<AlgorithmInUse> algorithms_;
  Timeline timeline_;
};

}  // namespace

long nodes_needed(const Run& run, const platforms::Platform& platform) {
  return platform.span_of(run.all_nodes());
}

void check_simulable(const Run& run, const platforms::Platform& platform,
                     const Fidelity& fidelity) {
  check_fits(run, platform);
  folding_for(outline_of(run), platform, fidelity);
}

Outcome simulate(CostModel model, Network& network, const Run& run, const Fidelity& fidelity) {
  return Simulation(std::move(model), network, run, fidelity).run();
}

}  // namespace orrery::model
