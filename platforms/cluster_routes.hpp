#pragma once

#include <optional>
#include <vector>

#include "platforms/platform.hpp"
#include "platforms/topology.hpp"

namespace orrery::platforms {

/// The routes that SimGrid gives a cluster, worked out from its shape. SimGrid itself must first
/// wire the whole cluster, which takes time quadratic in the nodes of a fat tree.
class ClusterRoutes {
 public:
  /// One direction of a link.
  struct Hop {
    /// An index less than links().
    long link = 0;
    double bytes_per_second = 0;
    double latency_seconds = 0;
    bool shared = true;
  };

  /// Empty unless the platform is one cluster of duplex links, without limiters or doubled cables.
  static std::optional<ClusterRoutes> of(const Platform& platform);

  long links() const;
  bool is_fat_tree() const { return std::holds_alternative<FatTree>(topology_); }

  /// Overwrites `hops` with the route. The two nodes must differ.
  void route(long from_node, long to_node, std::vector<Hop>& hops) const;

  /// Overwrites `hops` with the route's trunks. A trunk is a group of parallel links out of a fat
  /// tree's subtree, or into it, which is just large enough for real routes to collide.
  void trunks(long from_node, long to_node, std::vector<Hop>& hops) const;

 private:
  ClusterRoutes() = default;

  void add(const Flat& flat, long from, long to, std::vector<Hop>& hops) const;
  void add(const FatTree& tree, long from, long to, std::vector<Hop>& hops) const;
  void add(const Dragonfly& fly, long from, long to, std::vector<Hop>& hops) const;
  void add(const Torus& torus, long from, long to, std::vector<Hop>& hops) const;

  Hop hop(long link, long width = 1) const {
    return {link, bytes_per_second_ * static_cast<double>(width), latency_seconds_};
  }

  Topology topology_;
  long hosts_ = 0;
  double bytes_per_second_ = 0;
  double latency_seconds_ = 0;
  std::optional<Hop> backbone_;
};

}  // namespace orrery::platforms
