#include "scenarios/applications/application.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

namespace orrery::scenarios {
namespace {

using namespace arguments;

class ForceKernel final : public Application {
 public:
  ForceKernel()
      : Application({.name = "force_kernel",
                     .arguments = {&bodies, &targets, &precision, &forces},
                     .probe = true,
                     .sends_messages = false}) {}

  void complete(Run& run) const override {
    if (run[targets] == 0) run.set(targets, run[bodies]);
  }

  double work(const Run& run) const override {
    return static_cast<double>(run.steps) * static_cast<double>(run[bodies]) *
           static_cast<double>(run[targets]);
  }
};

}  // namespace

const Application* applications::force_kernel() {
  static const ForceKernel one;
  return &one;
}

}  // namespace orrery::scenarios
