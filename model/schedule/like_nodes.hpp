#pragma once

#include <functional>
#include <optional>

#include "model/schedule/schedule.hpp"

namespace orrery::model {

/// Where all nodes do alike, a few can stand for all. Their messages then pass one link, which is
/// as slow as the most loaded one that all nodes' messages together would meet.
class LikeNodes {
 public:
  /// The node that another sends such a message to, if it does.
  using Partner = std::function<std::optional<long>(long node)>;

  /// `hosts` has each node's position in the platform, and must outlive it.
  LikeNodes(Schedule& schedule, Network& network, std::span<const long> hosts)
      : schedule_(schedule), network_(network), hosts_(hosts) {}

  /// Which of the nodes' different routes sets the pace.
  enum class Pace : std::uint8_t {
    /// Senders wait for their receivers.
    longest,
    /// Over many rounds, what is passed on takes long and short routes in turn.
    mean,
    /// Over a few, it takes the longest way that the rounds so far allow.
    slowest_path
  };

  /// The route for `bytes` that each node sends to its partner.
  const Route& add(double bytes, const Partner& partner, Pace pace, Network::Cards cards);

  /// For Messages::send_over, when all that travels together has been added, and that many nodes
  /// will send it. Starts afresh.
  double take_load(long sending_nodes);

 private:
  Schedule& schedule_;
  Network& network_;
  std::span<const long> hosts_;
  const Link* link_ = nullptr;
  std::vector<Route*> routes_;
  double bytes_ = 0;
  /// By the number of a hop, and those that are not 0.
  std::vector<double> busy_seconds_;
  std::vector<long> busy_links_;
  std::vector<Network::Hop> hops_;
  /// The latency on the slowest path to each node, less the largest: before this round, and after.
  std::vector<double> lag_seconds_;
  std::vector<double> next_lag_seconds_;
};

}  // namespace orrery::model
