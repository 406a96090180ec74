#pragma once

#include "platforms/platform.hpp"

namespace orrery::platforms {

/// The parts of a platform's network, as its file states them. Parallel links count separately.
struct Equipment {
  double switches = 0;
  /// The ends of cables that are plugged into a switch.
  double switch_ports = 0;
  double cables = 0;
};

Equipment equipment_of(const Platform& platform);

}  // namespace orrery::platforms
