#pragma once

#include <cstdint>
#include <vector>

namespace orrery::model {

struct Link {
  /// Dense from 0 among a network's links. A schedule's own count down from -1.
  int index = 0;
  double bytes_per_second = 0;
  /// False for a FATPIPE, where each flow gets the whole bandwidth.
  bool shared = true;
};

struct Route {
  enum Kind : std::uint8_t {
    between_nodes,
    /// Over the one link of a node that stands for all.
    folded,
    /// Over links that SimGrid does not know of.
    inside_node
  };

  /// As a link's.
  int index = 0;
  Kind kind = between_nodes;
  long from_node = 0;
  long to_node = 0;
  /// The links that it passes, which a folded route does not list.
  long hops = 0;
  double latency_seconds = 0;
  /// The mean wait behind other jobs' packets.
  double queueing_seconds = 0;
  /// The most that one flow gets; infinite without a link.
  double bytes_per_second = 0;
  std::vector<const Link*> links;
};

/// Transfers that share links. They take no latency: the caller adds it.
class Flows {
 public:
  virtual ~Flows() = default;

  /// Starts a transfer at the time last advanced to.
  virtual void start(std::int32_t id, const Route& route, double bytes) = 0;

  /// Advances to `seconds`, or only until transfers end, which it puts in `ended`. Returns the
  /// time.
  virtual double advance(double seconds, std::vector<std::int32_t>& ended) = 0;
};

}  // namespace orrery::model
