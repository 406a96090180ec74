#pragma once

#include "scenarios/run.hpp"

namespace orrery::real::mpp {

/// The number of OpenMP devices on each node. The plugin numbers them node by node, and nothing
/// else tells where one is, so this throws InputError for any total that it cannot account for.
long devices_a_node(const scenarios::Run& run);

}  // namespace orrery::real::mpp
