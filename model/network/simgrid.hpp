#pragma once

#include <functional>
#include <memory>
#include <string>

#include "model/network/route.hpp"
#include "platforms/cluster_routes.hpp"

namespace orrery::model {

/// A platform loaded in SimGrid. SimGrid allows one for each process, and aborts on bad input, so
/// construct it inside run_forked. Every call into SimGrid is in simgrid.cpp.
class Simgrid {
 public:
  using Hop = platforms::ClusterRoutes::Hop;

  /// Without a platform it has no routes of its own, but can still share links.
  explicit Simgrid(const platforms::Platform* platform);
  ~Simgrid();
  Simgrid(const Simgrid&) = delete;
  Simgrid& operator=(const Simgrid&) = delete;

  /// Fills `hops`, and returns the part of the route's latency that belongs to none of them.
  double route(long from_node, long to_node, std::vector<Hop>& hops);

  const std::string& link_name(long link) const;

  /// Runs `driver` inside SimGrid, with time starting at 0. Its flows may take any routes.
  void simulate(const std::function<void(Flows&)>& driver);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace orrery::model
