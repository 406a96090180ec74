#pragma once

#include <vector>

#include "platforms/description.hpp"

// Facts about a platform that only SimGrid can give. SimGrid aborts on bad input, so it runs in a
// child process, and an abort becomes an InputError.

namespace orrery::cli {

/// Loads the platform, and requests routes to and from a sample of its nodes.
void check_in_simgrid(const platforms::Platform& platform);

/// The bisection bandwidth, and the route between two positions in platform.nodes().
std::vector<platforms::Fact> route_facts(const platforms::Platform& platform, long from, long to);

}  // namespace orrery::cli
