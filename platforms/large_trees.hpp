#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platforms/platform.hpp"

// SimGrid loads a fat tree in time that is quadratic in its nodes, and other topologies in linear
// time. These let a large tree be checked and shown without loading it.

namespace orrery::platforms {

/// SimGrid takes about half a second to load a fat tree of this many nodes.
inline constexpr long most_wired_nodes = 4096;

/// Whether the platform is one fat tree of more nodes than that, with no routes of its own.
bool is_large_tree(const Platform& platform);

/// The large tree with one cable where it has several side by side. A route takes only one of them,
/// so it keeps its latency and bandwidth. Empty unless ClusterRoutes knows the result.
std::optional<Platform> large_tree_to_route(const Platform& platform);

/// What each link of a route through a fat tree joins, such as "level 1 up to level 2".
std::vector<std::string> links_by_level(const std::string& from_host, const std::string& to_host,
                                        long links);

}  // namespace orrery::platforms
