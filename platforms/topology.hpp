#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace orrery::platforms {

/// Every node on one switch. A backbone is an attribute of the cluster, not part of the shape.
struct Flat {
  long hosts = 1;
};

struct FatTree {
  /// The switches of one level, from the leaves up.
  struct Level {
    long children = 1;
    /// The switches of this level that each child is wired to, and the cables to each.
    long parents = 1;
    long cables = 1;
  };
  std::vector<Level> levels;
};

/// Each width is the bandwidth between two groups, chassis or routers, in units of a node's link.
struct Dragonfly {
  long groups = 1;
  long group_width = 1;
  long chassis = 1;
  long chassis_width = 1;
  long routers = 1;
  long router_width = 1;
  long nodes_per_router = 1;
};

struct Torus {
  std::vector<long> sides;
};

/// How the hosts of a <cluster> are wired.
using Topology = std::variant<Flat, FatTree, Dragonfly, Torus>;

/// Parses the attributes topology and topo_parameters. Throws InputError for a shape that SimGrid
/// would misread or crash on.
Topology parse_topology(std::string_view kind, std::string_view parameters, long hosts);

/// A topology without oversubscription, by the name that users type, such as "fat-tree".
Topology standard_topology(std::string_view name, long nodes);

std::string_view name_of(const Topology& topology);
std::string_view kind_attribute(const Topology& topology);
std::string parameters_attribute(const Topology& topology);
long host_count(const Topology& topology);

/// A topology with the same switches and oversubscription, for `nodes` hosts or slightly more.
Topology resized(const Topology& topology, long nodes);

/// The bandwidth of the nodes over that of the narrowest level above them. A torus has none.
std::optional<double> oversubscription_of(const Topology& topology);

/// A fat tree or a dragonfly with an oversubscription as near to `ratio` as whole links allow.
Topology oversubscribed(Topology topology, double ratio);

/// The links that carry traffic in one direction between two halves of the first `nodes` hosts.
double bisection_links(const Topology& topology, long nodes);

}  // namespace orrery::platforms
