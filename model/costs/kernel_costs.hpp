#pragma once

#include "model/costs/cost.hpp"
#include "model/costs/cost_model.hpp"

namespace orrery::model {

/// What runs a rank's kernels.
struct Processor {
  scenarios::DeviceKind kind = scenarios::DeviceKind::cpu;
  /// How many times longer it takes than the one that was calibrated.
  double slowness = 1;
  /// The cores that share one force kernel.
  long threads = 1;
  /// The share of its node's cores that are busy beside the first; 1 for a shared GPU.
  double crowding = 0;
  /// Ranks take turns on it.
  bool shared = false;
};

/// The start of the names of a run's kernel parameters, such as gpu.hip.forces.single.one_sided.
/// `run` is resolved.
std::string kernel_name(const scenarios::Run& run, scenarios::DeviceKind kind);

/// Kernel times of one run on one kind of device. No runtime's costs are in them, so that all
/// runtimes share them.
class KernelCosts {
 public:
  /// `run` is resolved. Adds the parameters that `model` lacks.
  KernelCosts(CostModel& model, const scenarios::Run& run, scenarios::DeviceKind kind);

  /// Starting work and waiting for it. On a shared GPU, also taking it over.
  Cost launch(const Processor& processor) const;

  /// One more kernel behind one that was launched.
  Cost enqueue() const;

  /// The forces on `targets` from `sources`. Between two blocks, a symmetric kernel also gives
  /// those on the sources.
  Cost forces(const Processor& processor, long targets, long sources,
              bool two_blocks = false) const;

  Cost integration(const Processor& processor, long bodies) const;

  /// A graph's task: checking its inputs, its kernel, and writing its output.
  Cost task(const Processor& processor, long iterations, long inputs) const;

  /// The time of one pair or iteration, by which work is mapped to speed.
  double unit_seconds(const Processor& processor) const;

 private:
  double value(ParameterId id) const { return parameters_[id].value; }
  void add_crowding(Cost& cost, const Processor& processor, double seconds) const;

  const Parameters& parameters_;
  const scenarios::Run& run_;
  ParameterId launch_, enqueue_, takeover_, fork_join_, crowding_, input_, data_byte_;
  /// A pair or an iteration.
  ParameterId unit_ = no_parameter;
  /// Targets that fill the device, or the least time of a task.
  ParameterId floor_ = no_parameter;
  ParameterId tile_ = no_parameter;
  ParameterId target_ = no_parameter;
  ParameterId body_ = no_parameter;
};

}  // namespace orrery::model
