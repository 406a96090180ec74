#pragma once

#include "platforms/platform.hpp"

namespace orrery::platforms {

/// What a platform's network is built of, as its file states it. Parallel links count each.
struct Equipment {
  double switches = 0;
  /// The ends of cables that are plugged into a switch.
  double switch_ports = 0;
  double cables = 0;
};

Equipment equipment_of(const Platform& platform);

}  // namespace orrery::platforms
