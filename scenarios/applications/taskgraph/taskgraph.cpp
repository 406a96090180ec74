#include "scenarios/applications/taskgraph/taskgraph.hpp"

#include "scenarios/applications/application.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {
namespace {

using namespace arguments;

class Taskgraph final : public Application {
 public:
  Taskgraph()
      : Application(
            {.name = "taskgraph",
             .arguments = {&width, &graphs, &pattern, &radix, &period, &fraction, &kernel,
                           &iterations, &imbalance, &output_bytes, &scratch_bytes, &samples},
             .default_steps = 4}) {}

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

  /// Whole tasks.
  double busiest_share(const Run& run, long workers) const override {
    const long points = (run[width] + workers - 1) / workers;
    return static_cast<double>(points * run[graphs]) * static_cast<double>(run.steps);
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
