#include "model/simulation/outline.hpp"

#include <algorithm>
#include <bit>

#include "model/schedule/schedule.hpp"
#include "scenarios/applications/application.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

/// The operations that a runtime's lowering spends on a task and on a message.
struct Weights {
  double task;
  double message;
};

Weights weights_of(Runtime runtime) {
  if (runtime == Runtime::mpp) return {6, 8};
  return {2.5, runtime == Runtime::starpu ? 5.0 : 1.0};
}

/// An input is only a number in the schedule, a tenth of an operation's size.
constexpr double operations_an_input = 0.1;

/// The operations for posting, the transfer, its completion, and joining the devices.
constexpr double operations_an_exchange = 4;

struct Counts {
  double tasks = 0;
  double inputs = 0;
  double messages = 0;
};

/// Adds the counts for the owner of one task in that step. If it has very many tasks, only the
/// first are counted.
void count_owner(const TaskFlow& flow, long step, long index, Counts& counts) {
  constexpr double most_inputs = 1e6;
  Task task;
  flow.describe(step, index, task);
  const long owner = flow.owner(task.output());
  std::vector<long> indices;
  flow.tasks_of(step, owner, indices);
  std::vector<Handle> remote;
  for (const long own : indices) {
    flow.describe(step, own, task);
    counts.tasks += 1;
    for (const Access& access : task.accesses) {
      if (!access.is_input()) continue;
      counts.inputs += 1;
      if (flow.owner(access.handle) != owner) remote.push_back(access.handle);
    }
    if (counts.inputs > most_inputs) break;
  }
  std::ranges::sort(remote);
  counts.messages +=
      static_cast<double>(std::unique(remote.begin(), remote.end()) - remote.begin());
}

/// The average counts for one task.
Counts sample_tasks(const TaskFlow& flow, const Steps& steps) {
  constexpr long samples = 16;
  constexpr double enough = 1e5;
  Counts counts;
  for (long sample = 0; sample < samples && counts.tasks + counts.inputs < enough; ++sample) {
    const long step =
        (sample + (steps.period == 0 ? sample * steps.count / samples : steps.count / 2)) %
        steps.count;
    const long size = flow.size(step);
    if (size > 0) count_owner(flow, step, (sample * size / samples + sample) % size, counts);
  }
  const double tasks = std::max(counts.tasks, 1.0);
  return {1, counts.inputs / tasks, counts.messages / tasks};
}

void count_flow(const TaskFlow& flow, const Run& run, Outline& outline) {
  const Steps steps = flow.steps();
  const Weights weights = weights_of(run.runtime);
  const Range counted =
      steps.period == 0 ? Range{0, steps.count} : Range{steps.count / 2, steps.count / 2 + 1};
  double tasks = 0;
  for (long step = counted.first; step < counted.end; ++step)
    tasks += static_cast<double>(flow.size(step));
  outline.tasks = tasks / static_cast<double>(counted.size());
  if (const auto parts = static_cast<double>(flow.gathered(0).size()); parts > 0) {
    outline.inputs = outline.tasks * parts;
    outline.operations = parts * weights.message;
    return;
  }
  // A run with so many tasks is refused in any case, and would take long to count.
  const Counts each = tasks > max_operations ? Counts{} : sample_tasks(flow, steps);
  const double barrier =
      run.variant == Variant::bulk_synchronous ? 2.0 * std::bit_width<unsigned long>(run.nodes) : 0;
  outline.inputs = outline.tasks * each.inputs;
  outline.operations = outline.tasks * (weights.task + weights.message * each.messages +
                                        operations_an_input * each.inputs) +
                       barrier * static_cast<double>(run.nodes);
}

/// Counts from the first rank's first step, with one round.
void count_program(const Program& program, const Run& run, Outline& outline) {
  double exchanges = 0;
  bool posted = false;
  long partners = outline.steps.rounds.count;
  program.operations(0, 0, [&](const RankOperation& operation) {
    const bool sends = std::holds_alternative<Send>(operation);
    if (std::holds_alternative<WorldCall>(operation) || (sends && !posted)) ++exchanges;
    if (std::holds_alternative<WorldCall>(operation)) partners = run.ranks() - 1;
    // A collective folds itself, down to about this many exchanges.
    if (std::holds_alternative<Collective>(operation)) exchanges += 2;
    posted = sends || (posted && !std::holds_alternative<Wait>(operation));
  });
  constexpr double usual_chunks = 4;
  const double chunks = run.transfer == Transfer::pipelined ? usual_chunks : 1;
  const auto ranks = static_cast<double>(run.ranks());
  outline.tasks = ranks;
  outline.inputs = ranks * static_cast<double>(partners);
  outline.operations = ranks * (operations_an_exchange * exchanges * chunks +
                                static_cast<double>(run.workers_per_rank()));
}

/// The operations that one rank needs for an activity.
double operations_in(const Activity& activity, const Run& run) {
  if (const auto* exchanging = std::get_if<Exchanging>(&activity.what)) {
    double operations = 0;
    for (const auto& stage : exchanging->stages)
      operations += 2 + static_cast<double>(stage.size());
    return operations;
  }
  // A collective folds itself, down to about two exchanges.
  return std::holds_alternative<Collecting>(activity.what)
             ? 2 * operations_an_exchange
             : static_cast<double>(devices_of_a_rank(run));
}

void count_phases(const Phases& phases, const Run& run, Outline& outline) {
  const auto ranks = static_cast<double>(run.ranks());
  outline.steps = {.count = run.steps, .period = phases.period()};
  for (const auto& [number, count] : phases.step_classes()) {
    const PhasedStep step = phases.step(number);
    for (const PhasedStep::Turn& turn : step.turns) {
      const Activity& activity = step.activities[turn.activity];
      const double share = count / static_cast<double>(run.steps);
      outline.operations += ranks * share * operations_in(activity, run);
      if (std::holds_alternative<Collecting>(activity.what)) outline.calls += share;
    }
  }
  outline.operations = std::max(outline.operations, ranks);
  outline.tasks = outline.operations;
}

}  // namespace

Outline outline_of(const Run& run) {
  Outline outline{.steps = {},
                  .nodes = run.nodes,
                  .workers = run.ranks() * run.workers_per_rank(),
                  .runs_ahead = run.runtime != Runtime::mpi};
  const Application& application = *run.workload;
  if (const auto phases = application.phases(run)) {
    count_phases(*phases, run, outline);
    return outline;
  }
  outline.steps = outline.runs_ahead ? application.task_flow({run})->steps()
                                     : application.program({run})->steps();
  // The middle of a very long run is at its full width.
  const Instance counted{
      .run = run, .steps = outline.steps.period == 0 ? run.steps : 1L << 32, .rounds = 1};
  if (outline.runs_ahead) {
    count_flow(*application.task_flow(counted), run, outline);
  } else if (const auto program = application.program(counted); program->source() != nullptr) {
    count_flow(*program->source(), run, outline);
  } else {
    count_program(*program, run, outline);
  }
  outline.has_pools = run.runtime == Runtime::starpu && run.workers_per_rank() > 1;
  if (outline.has_pools) outline.rotation = run.workers_per_rank();
  if (run.variant == Variant::llvm)
    outline.rotation = outline.workers / std::gcd(outline.steps.turns, outline.workers);
  return outline;
}

}  // namespace orrery::model
