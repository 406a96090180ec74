#include "scenarios/applications/taskgraph/taskgraph.hpp"

#include "scenarios/applications/application.hpp"
#include "scenarios/applications/taskgraph/flow.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

using namespace arguments;

Kernel kernel_for(GraphKernel choice) {
  if (choice == GraphKernel::load_imbalance) choice = GraphKernel::compute_bound;
  Kernel own{.name = std::string(name_of(choice)), .unit = "iteration", .flops_a_unit = {}};
  switch (choice) {
    case GraphKernel::empty:
      own.law = Kernel::Law::none;
      break;
    case GraphKernel::sleep:
      own.law = Kernel::Law::clock;
      own.seconds_a_unit = {1e-6, 1e-6};
      break;
    case GraphKernel::busy_wait:
      own.seconds_a_unit = {5e-9, 5e-9};
      break;
    case GraphKernel::memory_bound:
      own.unit = "byte";
      own.bound = Kernel::Bound::memory;
      own.least_a_unit = 1;
      own.seconds_a_unit = {1e-10, 1e-12};
      break;
    case GraphKernel::compute_bound2:
      own.flops_a_unit = {64, 2e6};
      own.bound = Kernel::Bound::fp64;
      own.least_a_unit = own.flops_a_unit.cpu;
      own.relatives = {{"compute_bound", 2, own.bound}};
      break;
    default:
      // A GPU runs the loop in few threads, so an iteration costs as much as about 4e6 flops.
      own.flops_a_unit = {128, 4e6};
      own.bound = Kernel::Bound::fp64;
      own.least_a_unit = own.flops_a_unit.cpu;
  }
  return own;
}

class Taskgraph final : public Application {
 public:
  Taskgraph()
      : Application(
            {.name = "taskgraph",
             .arguments = {&width, &graphs, &pattern, &radix, &period, &fraction, &kernel,
                           &iterations, &imbalance, &output_bytes, &scratch_bytes, &samples},
             .default_steps = 4}) {}

  std::vector<Kernel> kernels(const Run& run) const override { return {kernel_for(run[kernel])}; }

  std::unique_ptr<TaskFlow> task_flow(const Instance& instance) const override {
    return graph_flow(instance);
  }

  /// Task Bench prints a radix and a fraction for every pattern. Where they play no part they are
  /// dropped, so that equal runs compare equal.
  void complete(Run& run) const override {
    const bool random = run[pattern] == Pattern::random_nearest;
    const bool periodic = random || run[pattern] == Pattern::spread;
    if (!periodic && run[pattern] != Pattern::nearest) run.arguments.reset(radix);
    if (!random) run.arguments.reset(fraction);
    if (!periodic || run[period] == 0) run.set(period, periodic ? 3 : 0);
    require(run[kernel] != GraphKernel::memory_bound || run[scratch_bytes] > 0,
            "kernel memory_bound needs scratch_bytes; give the size of the memory that it copies");
  }

  double work(const Run& run) const override {
    return static_cast<double>(run.steps) * static_cast<double>(run[width] * run[graphs]);
  }

  /// Tasks cannot be split, so the share is rounded up.
  double busiest_share(const Run& run, long workers) const override {
    const long points = (run[width] + workers - 1) / workers;
    return static_cast<double>(points * run[graphs]) * static_cast<double>(run.steps);
  }

  std::optional<Footprint> footprint(const Run& run) const override {
    // A task reads the outputs of one step while it writes those of the next.
    const double tasks =
        busiest_share(run, run.ranks() * run.workers_per_rank()) / static_cast<double>(run.steps);
    return Footprint{tasks * (static_cast<double>(run[scratch_bytes]) +
                              2 * static_cast<double>(run[output_bytes]))};
  }

  Sizes sizes(const Run& run) const override {
    return {run[iterations], run[output_bytes], run[graphs] * run[width], run[imbalance]};
  }
};

}  // namespace

const Application* applications::taskgraph() {
  static const Taskgraph one;
  return &one;
}

}  // namespace orrery::scenarios
