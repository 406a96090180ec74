#pragma once

#include "scenarios/run.hpp"

namespace orrery::real::mpp {

/// The OpenMP devices on each of the run's nodes. The plugin numbers them node by node, and nothing
/// else tells where one is, so this throws InputError for any count that it cannot account for.
long devices_a_node(const scenarios::Run& run);

}  // namespace orrery::real::mpp
