#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "model/network/simgrid.hpp"

namespace orrery::model {

/// A platform's routes as a job sees them, allowing for other jobs' traffic. It may load SimGrid,
/// so construct it inside run_forked.
class Network {
 public:
  enum class Routing : std::uint8_t {
    simgrid,
    /// The same routes, derived from the platform's topology if that is a regular one.
    quick
  };

  /// How many of each node's network cards one transfer can use.
  enum class Cards : std::uint8_t { one, all };

  using Hop = Simgrid::Hop;

  explicit Network(platforms::Platform platform, Routing routing = Routing::simgrid);

  const platforms::Platform& platform() const { return platform_; }

  /// The route between two indices into platform().nodes(). It stays valid. Thread-safe.
  const Route& route(long from_node, long to_node, Cards cards = Cards::one);

  /// The same route without caching it, for scanning very many. Its links are numbered densely
  /// enough to index a vector.
  Route trace(long from_node, long to_node, std::vector<Hop>& hops);

  /// The names of a route's links. Works only with SimGrid's routing.
  std::vector<std::string> link_names(long from_node, long to_node);

  /// Overwrites `hops` with the route's trunks. See ClusterRoutes::trunks.
  void trunks(long from_node, long to_node, std::vector<Hop>& hops) const;

  Simgrid& simgrid();

 private:
  platforms::Platform platform_;
  std::optional<platforms::ClusterRoutes> shape_;
  Routing routing_;
  std::optional<Simgrid> simgrid_;
  std::recursive_mutex mutex_;
  std::deque<Link> links_;
  /// Indexed by Hop::link.
  std::vector<const Link*> known_links_;
  std::unordered_map<long, Route> routes_;
  std::vector<Hop> hops_;
};

}  // namespace orrery::model
