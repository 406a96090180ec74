#include "scenarios/applications/application.hpp"
#include "scenarios/applications/nbody/forms.hpp"
#include "scenarios/applications/probe_program.hpp"

namespace orrery::scenarios {
namespace {

using namespace arguments;

class ForceLaunches final : public ProbeProgram {
 public:
  explicit ForceLaunches(const Instance& instance)
      : ProbeProgram(instance, bytes_of_arrays(instance.run)) {
    call_.pack(BodyScalars{run_[precision], run_[targets], run_[bodies], first_probed_target(run_),
                           run_[forces]});
    call_.add(force_work(run_[targets], run_[bodies], two_blocks_));
  }

  void operations(long /*step*/, long rank, const Sink& sink) const override {
    using Handles = ForceProbeHandles;
    const Access positions{Handles::of(rank, Handles::positions), Access::read};
    const std::array<Access, 4> operands{positions,
                                         positions,
                                         {Handles::of(rank, Handles::accelerations), Access::write},
                                         {Handles::of(rank, Handles::reactions), Access::write}};
    sink(Compute{.call = &call_, .operands = std::span(operands).first(two_blocks_ ? 4 : 3)});
    sink(Wait::devices);
  }

 private:
  static std::vector<long> bytes_of_arrays(const Run& run) {
    const long size = body_bytes(run);
    return {probed_bodies(run) * size, run[targets] * size, first_probed_target(run) * size};
  }

  bool two_blocks_ = first_probed_target(run_) > 0;
  Call call_{.function = BodyFunction::forces};
};

class ForceKernel final : public Application {
 public:
  ForceKernel()
      : Application({.name = "force_kernel",
                     .arguments = {&bodies, &targets, &precision, &forces},
                     .probe = true,
                     .sends_messages = false}) {}

  std::vector<Kernel> kernels(const Run& run) const override { return body_kernels(run); }

  std::unique_ptr<Program> program(const Instance& instance) const override {
    return std::make_unique<ForceLaunches>(instance);
  }

  Isolated isolated(const Run& run) const override { return force_work(run[targets], run[bodies]); }

  void complete(Run& run) const override {
    if (run[targets] == 0) run.set(targets, run[bodies]);
  }

  std::optional<Footprint> footprint(const Run& run) const override {
    return Footprint{.rank_bytes = static_cast<double>(run[bodies] + run[targets]) *
                                   static_cast<double>(body_bytes(run))};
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
