#pragma once

#include "model/costs/processor.hpp"
#include "scenarios/forms/kernel.hpp"

namespace orrery::model {

/// How a kernel's time per unit divides between arithmetic and memory access, according to the data
/// sheet. A fit scales it.
class Roofline {
 public:
  Roofline() = default;

  /// The roofline on the device that the model was calibrated on.
  Roofline(const CostModel& model, const scenarios::Kernel& kernel, scenarios::DeviceKind kind);

  /// The time per unit on that device, with the node fully busy and nothing in the cache.
  double unit_seconds() const { return core_seconds_ + memory_seconds_; }

  /// The same if arithmetic and memory access overlap perfectly, from the kernel's stated counts.
  double least_seconds() const { return least_seconds_; }

  /// The time per unit on one of a processor's threads, as fractions of unit_seconds().
  struct Shares {
    double core = 0;
    double memory = 0;
    /// The derivative of `memory` by the logarithm of the working set.
    double memory_slope = 0;
  };

  /// The working set is that of all the processor's threads; with 0, nothing is in the cache.
  Shares on(const Processor& processor, double working_set_bytes) const;

 private:
  double core_seconds_ = 0;
  double memory_seconds_ = 0;
  double least_seconds_ = 0;
  double bytes_per_second_ = 0;
  scenarios::Kernel::Bound precision_ = scenarios::Kernel::Bound::fp32;
};

}  // namespace orrery::model
