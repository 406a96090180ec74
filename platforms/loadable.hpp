#pragma once

#include <string>

#include "platforms/platform.hpp"

namespace orrery::platforms {

/// The text to hand to SimGrid. Version 4.0 crashes on a fat tree, dragonfly or torus at the top
/// level of the file, so such a cluster is wrapped in a zone.
std::string loadable_xml(const Platform& platform);

}  // namespace orrery::platforms
