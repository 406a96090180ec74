#include "model/simulation/simulate.hpp"

#include <map>

#include <fmt/format.h>

#include "model/lockstep/lockstep.hpp"
#include "model/replay/replay.hpp"
#include "model/schedule/loads.hpp"
#include "model/schedule/timeline.hpp"
#include "model/simulation/attribution.hpp"
#include "model/simulation/folding.hpp"
#include "model/simulation/ideal.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/described/timed.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "support/require.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

/// Empty if the ranks are timed in lockstep.
std::optional<Folding> folding_for(const Run& run, Outline outline,
                                   const platforms::Platform& platform, const Fidelity& fidelity) {
  if (!fidelity.operations) return unfolded(outline);
  const bool nodes_are_alike = platform.starts_alike(outline.nodes);
  outline.steps.like_owners &= nodes_are_alike;
  outline.ranks_differ |= !nodes_are_alike;
  if (run.is_described()) return folded_phases(outline, *fidelity.operations, fidelity.as_in_a_fit);
  return folded(outline, *fidelity.operations);
}

/// What a run pays once: ranks leaving the barrier apart, first contacts, the last wait.
void add_start(CriticalPath& total, const Run& run, Parameters& parameters) {
  const double default_seconds = run.runtime == Runtime::mpi ? 2e-6 : 50e-6;
  const ParameterId id =
      parameters.obtain({fmt::format("{}.start", name_of(run.runtime)), "s", default_seconds, 2});
  total.add(Cost(id, Part::overhead, parameters[id].value));
}

Outcome simulate_in_lockstep(CostModel& model, Network& network, const Run& run,
                             const Fidelity& fidelity) {
  Job job(model, network, run, fidelity.seed);
  const std::unique_ptr<Phases> phases = run.workload->phases(run);
  auto [total, paths, spans] =
      lockstep::time_phases(job, model, network, fidelity.seed, *phases, fidelity.with_timeline);
  add_start(total, run, model.parameters);
  Outcome outcome =
      attribute(total, model.parameters, devices_in_use(job), fidelity.with_idle_parameters);
  outcome.phases = attribute_phases(paths, run, model.parameters);
  outcome.method = "lockstep";
  if (const long classes = std::ssize(phases->step_classes()); classes < run.steps)
    outcome.method += fmt::format("; {} of {} steps", classes, run.steps);
  outcome.algorithms.assign(job.algorithms.begin(), job.algorithms.end());
  outcome.timeline.spans = std::move(spans);
  return outcome;
}

/// Reduces the outcome to the mean rank's time in the computing phases.
void keep_computing(Outcome& outcome, const Run& run) {
  const std::vector<Kernel> kernels = run.workload->kernels(run);
  double computing_seconds = 0;
  std::map<std::string, double> parameter_seconds;
  for (PhaseOutcome& phase : outcome.phases) {
    const std::string kernel = fmt::format("{}.{}", name_of(run.workload), phase.name);
    if (std::ranges::count(kernels, kernel, &Kernel::name) == 0) phase = {phase.name};
    computing_seconds += phase.seconds;
    for (const auto& [parameter, seconds] : phase.influences)
      parameter_seconds[parameter.name] += seconds;
  }
  require(computing_seconds > 0, "timed is computing, and nothing computes in {}; leave timed out",
          describe(run));
  for (auto& [parameter, seconds] : outcome.influences) seconds = parameter_seconds[parameter.name];
  outcome.loads.clear();
  outcome.seconds = computing_seconds;
  outcome.part_seconds = {};
  outcome.part_seconds[static_cast<std::size_t>(Part::kernel)] = computing_seconds;
  outcome.throughput_share = 1;
  outcome.method += "; computing only";
}

NeededTraffic needed_traffic(const Run& run, const Amounts& amounts, Network& network) {
  const std::optional<double> step_bytes = run.workload->least_node_bytes(run);
  if (!step_bytes || run.nodes == 1 || amounts.message_bytes <= 0) return {};
  const double bytes = *step_bytes * static_cast<double>(run.steps);
  const std::vector<long> hosts = network.platform().allocation(run.nodes);
  return {bytes * static_cast<double>(run.nodes - 1) / amounts.message_bytes,
          bytes / network.route(hosts[0], hosts[1], Network::Cards::all).bytes_per_second};
}

/// Simulates the steps and rounds that folding keeps, and extrapolates the others.
class Simulation {
 public:
  Simulation(CostModel& model, Network& network, const Run& resolved_run, const Fidelity& fidelity,
             const Outline& outline, const Folding& folding)
      : model_(model),
        network_(network),
        run_(resolved_run),
        fidelity_(fidelity),
        outline_(outline),
        folding_(folding) {}

  Outcome run() && {
    CriticalPath total = CriticalPath().add(all_rounds(), all_.share);
    total.amounts.scale(window_.weight());
    if (!run_.is_probe()) add_start(total, run_, model_.parameters);
    Outcome outcome = attribute(total, model_.parameters, devices_, fidelity_.with_idle_parameters);
    outcome.phases = attribute_phases(phase_paths_, run_, model_.parameters);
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
    return outcome;
  }

 private:
  /// The critical path up to the end of each step in `ends`, in a run that stops at the last one.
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
    if (run_.is_described()) {
      phase_paths_ = phase_paths(
          job.phase_spans, run_.workload->traits().phases.size(),
          [&](long step) { return weight_of(step); }, job.schedule, execution);
    }
    std::vector<CriticalPath> paths;
    for (const long end : ends) {
      CriticalPath& path = paths.emplace_back(critical_path_until(end, job.schedule, execution));
      if (fidelity_.with_loads) path.load_seconds = loads_until(end, job.schedule, execution);
    }
    return paths;
  }

  /// The weight of one rank's time in a simulated step, when summing over all steps and averaging
  /// over ranks.
  double weight_of(long step) const {
    const Range typical{folding_.first_typical_step, folding_.end_typical_step};
    const double steps = typical.contains(step)
                             ? 1 + static_cast<double>(all_.count - folding_.steps) /
                                       static_cast<double>(typical.size())
                             : 1;
    return steps / static_cast<double>(run_.ranks());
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

  CostModel& model_;
  Network& network_;
  const Run& run_;
  Fidelity fidelity_;
  Outline outline_;
  const Steps& all_ = outline_.steps;
  Folding folding_;
  Window window_{folding_.nodes > 0 ? folding_.nodes : run_.nodes, run_.nodes,
                 all_.rounds.sequential};
  long devices_ = 1;
  Folds folds_;
  std::vector<AlgorithmInUse> algorithms_;
  Timeline timeline_;
  std::vector<CriticalPath> phase_paths_;
};

}  // namespace

double messages_a_node(const scenarios::Run& run, const Outcome& outcome) {
  return std::max(outcome.amounts.messages, 0.0) / static_cast<double>(run.nodes * run.steps);
}

long nodes_needed(const Run& run, const platforms::Platform& platform) {
  return run.is_timings_alone() ? 1 : platform.span_of(run.all_nodes());
}

void check_simulable(const Run& run, const platforms::Platform& platform,
                     const Fidelity& fidelity) {
  if (run.is_timings_alone()) return;
  if (run.is_recorded()) return check_replayable(run, platform);
  check_fits(run, platform);
  folding_for(run, outline_of(run), platform, fidelity);
}

Outcome simulate(CostModel model, Network& network, const Run& run, const Fidelity& fidelity) {
  if (run.is_timings_alone()) return simulate_ideal(model, run);
  const Run resolved = model.resolved(run);
  if (run.is_recorded()) return simulate_replay(model, network, resolved, fidelity);
  const Outline outline = outline_of(resolved);
  const std::optional<Folding> folding =
      folding_for(resolved, outline, network.platform(), fidelity);
  Outcome outcome = folding
                        ? Simulation(model, network, resolved, fidelity, outline, *folding).run()
                        : simulate_in_lockstep(model, network, resolved, fidelity);
  if (run[arguments::timed] == Timed::computing) keep_computing(outcome, resolved);
  if (fidelity.with_loads) outcome.needed = needed_traffic(resolved, outcome.amounts, network);
  outcome.timeline.title = fmt::format("predicted ({}): {}", outcome.method, describe(resolved));
  return outcome;
}

}  // namespace orrery::model
