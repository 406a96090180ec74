#pragma once

#include "model/costs/cost.hpp"
#include "model/costs/cost_model.hpp"
#include "scenarios/forms/call.hpp"
#include "scenarios/forms/kernel.hpp"

namespace orrery::model {

/// What runs a rank's kernels.
struct Processor {
  scenarios::DeviceKind kind = scenarios::DeviceKind::cpu;
  /// How many times longer it takes than the one that was calibrated.
  double slowness = 1;
  /// The cores that share one call.
  long threads = 1;
  /// The share of its node's cores that are busy beside the first; 1 for a shared GPU.
  double crowding = 0;
  /// Ranks take turns on it.
  bool shared = false;
};

/// The start of the names of the parameters of a run's main kernel, such as
/// gpu.hip.forces.single.one_sided. `run` is resolved.
std::string kernel_name(const scenarios::Run& run, scenarios::DeviceKind kind);

/// Kernel times of one run on one kind of device. No runtime's costs are in them, so that all
/// runtimes share them.
class KernelCosts {
 public:
  /// `run` is resolved, and `kernels` are its own. Adds the parameters that `model` lacks.
  KernelCosts(CostModel& model, const scenarios::Run& run,
              std::span<const scenarios::Kernel> kernels, scenarios::DeviceKind kind);

  /// Starting work and waiting for it. On a shared GPU, also taking it over.
  Cost launch(const Processor& processor) const;

  /// One more kernel behind one that was launched.
  Cost enqueue() const;

  /// All of a call but its launch.
  Cost of(const scenarios::Call& call, const Processor& processor) const;

  /// The time of one unit of the main kernel, by which work is mapped to speed.
  double unit_seconds(const Processor& processor) const;

 private:
  /// One kernel's parameters, as far as its law has them.
  struct Fitted {
    scenarios::Kernel::Law law;
    /// Under the clock's law, which has no parameter for it.
    double stated_unit_seconds = 0;
    ParameterId unit = no_parameter;
    /// The items that fill the device, the least time, or the clock's overshoot.
    ParameterId floor = no_parameter;
    ParameterId tile = no_parameter;
    ParameterId item = no_parameter;
  };

  static Fitted obtain(CostModel& model, const scenarios::Run& run, const scenarios::Kernel& kernel,
                       scenarios::DeviceKind kind);

  double value(ParameterId id) const { return parameters_[id].value; }
  void add_work(Cost& cost, const scenarios::Work& work, const Processor& processor) const;
  void add_floored(Cost& cost, const Fitted& kernel, const scenarios::Work& work,
                   const Processor& processor) const;
  void add_parallel(Cost& cost, const Fitted& kernel, const scenarios::Work& work,
                    const Processor& processor) const;
  void add_crowding(Cost& cost, const Fitted& kernel, const Processor& processor,
                    double seconds) const;

  const Parameters& parameters_;
  ParameterId launch_, enqueue_, takeover_, fork_join_, crowding_, input_, data_byte_;
  std::vector<Fitted> kernels_;
};

}  // namespace orrery::model
