#pragma once

#include "model/replay/lowering.hpp"
#include "model/replay/weights.hpp"

namespace orrery::model {

/// What the one schedule of a recording with streams says of its kernels and its communication.
struct GpuOutcome {
  GpuOutcome(const recording::Recording& recording, std::span<const ReplayLowering::Origin> origins,
             const EventWeights& weights, const Execution& execution, Op last);

  /// Copies are among them.
  std::vector<KernelTime> kernels;
  /// The time of each call on the critical path in which its rank runs no kernel.
  std::vector<CallTime> exposed;
  /// By rank: the time in which its host or one of its GPUs computes.
  std::vector<double> busy_seconds;
  /// The kernels' time on all GPUs, and that on the critical path.
  double kernel_seconds = 0;
  double critical_kernel_seconds = 0;
  /// The launches that the host makes on the critical path.
  double critical_launches = 0;
};

}  // namespace orrery::model
