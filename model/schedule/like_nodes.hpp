#pragma once

#include <functional>
#include <optional>

#include "model/schedule/schedule.hpp"

namespace orrery::model {

/// If all nodes behave alike, a few can represent all. Their messages then cross one link, which is
/// as slow as the most loaded link would be under the messages of all nodes.
class LikeNodes {
 public:
  /// Gives the node to which `node` sends the message, if it sends one.
  using Partner = std::function<std::optional<long>(long node)>;

  /// `hosts` has each node's position in the platform, and must outlive it.
  LikeNodes(Schedule& schedule, Network& network, std::span<const long> hosts)
      : schedule_(schedule), network_(network), hosts_(hosts) {}

  /// Which of the nodes' different routes determines the latency.
  enum class Pace : std::uint8_t {
    /// The longest route, since senders wait for their receivers.
    longest,
    /// The mean route: over many rounds, forwarded data takes long and short routes in turn.
    mean,
    /// Over a few rounds, forwarded data takes the slowest path that the rounds so far allow.
    slowest_path
  };

  /// The route for `bytes` that each node sends to its partner.
  const Route& add(double bytes, const Partner& partner, Pace pace, Network::Cards cards);

  /// Returns the `load` for Messages::send_over, and resets. Call it after adding all messages that
  /// travel together. `sending_nodes` scheduled nodes will send them.
  double take_load(long sending_nodes);

 private:
  Schedule& schedule_;
  Network& network_;
  std::span<const long> hosts_;
  const Link* link_ = nullptr;
  std::vector<Route*> routes_;
  double bytes_ = 0;
  /// Each link's busy time by Hop::link, and the links whose time is not 0.
  std::vector<double> busy_seconds_;
  std::vector<long> busy_links_;
  std::vector<Network::Hop> hops_;
  /// The latency of the slowest path to each node, minus the largest: before and after this round.
  std::vector<double> lag_seconds_;
  std::vector<double> next_lag_seconds_;
};

}  // namespace orrery::model
