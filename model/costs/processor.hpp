#pragma once

#include "model/costs/cost_model.hpp"

namespace orrery::model {

/// What runs a rank's kernels.
struct Processor {
  scenarios::DeviceKind kind = scenarios::DeviceKind::cpu;
  /// How many times longer it takes than the one that was calibrated.
  ByBound slowness{1, 1, 1};
  /// The same for a core's copies.
  double copy_slowness = 1;
  /// The cores that share one call.
  long threads = 1;
  /// The share of its node's cores that are busy beside the first; 1 for a shared GPU.
  double crowding = 0;
  /// Ranks take turns on it.
  bool shared = false;
  /// Of each of its threads.
  MemoryShare memory{};
};

}  // namespace orrery::model
