#include "model/simulation/folding.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/format.h>

#include "model/simulation/runtimes.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "support/error.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

/// More than this many steps of a graph show nothing new, unless its tasks are random.
constexpr long enough_graph_steps = 128;
constexpr long enough_nbody_steps = 6;
constexpr long enough_ring_rounds = 256;

long workers_of(const Run& run) { return run.ranks() * run.workers_per_rank(); }

long all_rounds_of(const Run& run) {
  if (run.workload != applications::nbody()) return 0;
  if (run.runtime == Runtime::mpi) return mpi::all_rounds(run);
  return run.runtime == Runtime::starpu ? starpu::all_rounds(run) : mpp::all_rounds(run);
}

double operations_a_message(const Run& run) {
  return run.runtime == Runtime::mpi ? 1 : run.runtime == Runtime::starpu ? 5 : 8;
}

double operations_a_round(const Run& run) {
  if (run.runtime != Runtime::mpi)
    return static_cast<double>(workers_of(run)) * operations_a_message(run);
  const double exchanges = run[arguments::forces] == Forces::symmetric ? 2 : 1;
  const double chunks = run.transfer == Transfer::pipelined ? 4 : 1;
  return static_cast<double>(run.ranks()) * 4 * exchanges * chunks +
         static_cast<double>(workers_of(run));
}

void check_size(double operations, const char* what, const char* remedy) {
  if (operations <= max_operations) return;
  throw InputError(
      fmt::format("{} takes about {:.3g} simulated operations, past the limit of {}; {}", what,
                  operations, max_operations, remedy));
}

void check_step(double operations) {
  check_size(2 * operations, "even a folded form of this run",
             "ask about fewer nodes, tasks or dependencies");
}

/// From a sample of the points at full width.
double operations_a_graph_step(const Run& run) {
  const auto tasks = static_cast<double>(run[arguments::width] * run[arguments::graphs]);
  check_step(tasks);
  Run full = run;
  full.steps = 1L << 40;
  const TaskGraph graph(full);
  const long owners = run.runtime == Runtime::mpp ? workers_of(run) : run.ranks();
  constexpr long samples = 16;
  double each = 0;
  std::vector<long> inputs;
  for (long sample = 0; sample < samples; ++sample) {
    const long point = (sample * run[arguments::width] / samples + sample) % run[arguments::width];
    graph.inputs(full.steps / 2 + sample, point, inputs);
    const Range own =
        block_of(owner_of(point, owners, run[arguments::width]), owners, run[arguments::width]);
    const auto remote = static_cast<double>(
        std::ranges::count_if(inputs, [&](long input) { return !own.contains(input); }));
    // Tasks that read everything share their messages.
    const double sharing =
        run[arguments::pattern] == Pattern::all_to_all ? static_cast<double>(own.size()) : 1;
    each +=
        (operations_a_message(run) * remote / sharing + 0.1 * static_cast<double>(inputs.size())) /
        samples;
  }
  const double barrier =
      run.variant == Variant::bulk_synchronous ? 2.0 * std::bit_width<unsigned long>(run.nodes) : 0;
  return tasks * (each + (run.runtime == Runtime::mpp ? 6 : 2.5)) +
         barrier * static_cast<double>(run.nodes);
}

double operations_a_step(const Run& run, long rounds) {
  if (run.workload == applications::taskgraph()) return operations_a_graph_step(run);
  if (run.workload == applications::stream()) return 200;
  return operations_a_round(run) * static_cast<double>(rounds + 1);
}

/// The longest whole number of cycles in `steps`. Tasks that outnumber their workers even out
/// only over several steps, and neighbours take turns to wait for each other.
long whole_cycles(const Run& run, long period, long steps) {
  const long pool = run.variant == Variant::llvm
                        ? workers_of(run) / std::gcd(run[arguments::width], workers_of(run))
                    : run.runtime == Runtime::starpu ? run.workers_per_rank()
                                                     : 1;
  for (const long cycle : {std::lcm(std::lcm(period, 2L), pool), std::lcm(period, 2L), period}) {
    if (cycle <= steps) return steps / cycle * cycle;
  }
  return steps;
}

/// It widens for `width` steps and narrows for as many, so the typical ones are in the middle.
/// `each` is the operations of a step at full width, and `affordable` the number of such steps.
Folding fold_wavefront(const Run& run, double each, long affordable) {
  const long middle = std::clamp(affordable - run[arguments::width], 4L, enough_graph_steps);
  const long steps = std::min(run.steps, 2 * run[arguments::width] + middle);
  const auto widest = static_cast<double>(std::min(run[arguments::width], (steps + 1) / 2));
  const double full_steps = widest * (static_cast<double>(steps + 1) - widest) /
                            static_cast<double>(run[arguments::width]);
  if (full_steps > 2.0 * static_cast<double>(affordable) &&
      run[arguments::width] <= workers_of(run)) {
    // With a worker for each point, a narrower wave takes about as long over a step.
    const long few = std::min(run.steps, 2 * affordable);
    return {few, 0, few};
  }
  check_size(each * full_steps, "this pattern's widening and narrowing",
             "ask about a smaller width");
  const long end = std::max(steps - run[arguments::width], 1L);
  return {steps, end - whole_cycles(run, 1, std::max(1L, (end - run[arguments::width]) * 2 / 3)),
          end};
}

Folding fold_graph(const Run& run, long operations) {
  const TaskGraph graph(run);
  const double each = operations_a_graph_step(run);
  check_step(each);
  const long affordable = std::max(2L, static_cast<long>(static_cast<double>(operations) / each));
  const long enough =
      run[arguments::kernel] == GraphKernel::load_imbalance ? affordable : enough_graph_steps;
  if (run[arguments::pattern] == Pattern::dom) return fold_wavefront(run, each, affordable);
  const bool period_fits = static_cast<double>(graph.period() + 1) * each <
                           std::min<double>(max_operations / 2.0, 16.0 * operations);
  const long settled = std::max(std::min(affordable, enough), period_fits ? graph.period() + 1 : 2);
  const long steps = std::min(run.steps, graph.transient_steps() + settled);
  const long typical =
      std::clamp(settled * 2 / 3, std::min(graph.period(), settled - 1), settled - 1);
  return {steps, std::max(0L, steps - whole_cycles(run, graph.period(), typical)), steps};
}

Folding fold_nbody(const Run& run, long operations) {
  const long all_rounds = all_rounds_of(run);
  const auto affordable_rounds =
      static_cast<long>(static_cast<double>(operations) / operations_a_round(run));
  // Under MPI each step starts afresh. The others prepare a step during the one before.
  const long least_steps = std::min(run.steps, run.runtime == Runtime::mpi ? 1L : 2L);
  const long steps = std::clamp(affordable_rounds / (all_rounds + 1), least_steps,
                                std::min(run.steps, enough_nbody_steps));
  long rounds = std::max(1L, affordable_rounds / steps - 1);
  const bool ring = run.runtime == Runtime::mpi && mpi::goes_round_a_ring(run);
  if (run.runtime == Runtime::mpi && !ring) rounds = std::max(rounds, 4L);
  if (ring && rounds < all_rounds) {
    rounds = static_cast<long>(
        std::bit_floor<unsigned long>(std::clamp(rounds, 4L, enough_ring_rounds)));
  }
  rounds = std::min(rounds, all_rounds);
  check_step(operations_a_step(run, rounds) * static_cast<double>(steps) / 2);
  return {steps, steps / 2, steps, rounds, all_rounds, ring && rounds < all_rounds};
}

}  // namespace

Folding unfolded(const Run& run) {
  const long rounds = all_rounds_of(run);
  check_size(operations_a_step(run, rounds) * static_cast<double>(run.steps), "the whole run",
             "use --engine model, or fewer steps");
  return {run.steps, 0, run.steps, rounds, rounds};
}

Folding folded(const Run& run, long operations) {
  if (run.workload == applications::taskgraph()) return fold_graph(run, operations);
  if (run.workload == applications::nbody()) return fold_nbody(run, operations);
  check_step(operations_a_step(run, 0));
  const long steps = std::min(run.steps, 4L);
  return {steps, steps / 2, steps};
}

}  // namespace orrery::model
