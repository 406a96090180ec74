#pragma once

#include <functional>
#include <optional>

#include "model/schedule/job.hpp"

namespace orrery::model::mpi {

/// Where all nodes do alike, one can stand for all. Its messages then pass one link, which is as
/// slow as the most loaded one that all nodes' messages together would meet.
class LikeNodes {
 public:
  /// The node that another sends such a message to, if it does.
  using Partner = std::function<std::optional<long>(long node)>;

  explicit LikeNodes(Job& job) : job_(job) {}

  /// The route for `bytes` that each node sends to its partner. Round a ring, every message passes
  /// all routes in turn, and has their mean latency. Otherwise the longest holds the others up.
  const Route& add(double bytes, const Partner& partner, bool is_ring, Network::Cards cards);

  /// For Messages::send_over, when all that travels together has been added. Starts afresh.
  double take_load();

 private:
  Job& job_;
  const Link* link_ = nullptr;
  std::vector<Route*> routes_;
  double bytes_ = 0;
  /// By the number of a hop, and those that are not 0.
  std::vector<double> busy_seconds_;
  std::vector<long> busy_links_;
  std::vector<Network::Hop> hops_;
};

}  // namespace orrery::model::mpi
