#pragma once

#include "model/costs/processor.hpp"
#include "scenarios/forms/kernel.hpp"

namespace orrery::model {

/// How the time of a kernel's unit divides between a device's arithmetic and its memory, by the
/// data sheet. A fit scales it.
class Roofline {
 public:
  Roofline() = default;

  /// On the devices that the model was calibrated on.
  Roofline(const CostModel& model, const scenarios::Kernel& kernel, scenarios::DeviceKind kind);

  /// On one of those, with the node full and nothing in the cache.
  double unit_seconds() const { return core_seconds_ + memory_seconds_; }

  /// The same for a program that overlaps both perfectly, from what the kernel states.
  double least_seconds() const { return least_seconds_; }

  /// Of a unit on one of a processor's threads, as shares of unit_seconds().
  struct Shares {
    double core = 0;
    double memory = 0;
    /// How much `memory` grows with the logarithm of the working set.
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
