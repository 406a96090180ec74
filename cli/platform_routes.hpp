#pragma once

#include <vector>

#include "platforms/description.hpp"

// What only SimGrid can say of a platform. It is asked in a child process, since it aborts on what
// it dislikes; that becomes an InputError.

namespace orrery::cli {

/// Loads the platform and asks for a route to and from nodes all over it.
void check_in_simgrid(const platforms::Platform& platform);

/// The bisection bandwidth, and the route between two positions in platform.nodes().
std::vector<platforms::Fact> route_facts(const platforms::Platform& platform, long from, long to);

}  // namespace orrery::cli
