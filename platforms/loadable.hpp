#pragma once

#include <string>

#include "platforms/platform.hpp"

namespace orrery::platforms {

/// The text to hand to SimGrid. Version 4.0 crashes on a fat tree, dragonfly or torus that stands
/// at the top of the file, so such a cluster gets a zone around it.
std::string loadable_xml(const Platform& platform);

/// The same with another zone beside the platform's own, or without a platform that zone alone.
std::string loadable_xml_beside(const Platform* platform, std::string_view zone);

}  // namespace orrery::platforms
