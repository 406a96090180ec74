#pragma once

#include <cstdint>
#include <vector>

namespace orrery::model {

struct Link {
  /// A network's links count up from 0 without gaps. A schedule's own links count down from -1.
  int index = 0;
  double bytes_per_second = 0;
  /// False for a FATPIPE, where each flow gets the whole bandwidth.
  bool shared = true;
};

struct Route {
  /// Numbered in the same way as Link::index.
  int index = 0;
  bool is_inside_node = false;
  long from_node = 0;
  long to_node = 0;
  /// The number of links that it crosses, which a folded route does not list.
  long hops = 0;
  double latency_seconds = 0;
  /// The mean wait behind other jobs' packets.
  double queueing_seconds = 0;
  /// The highest rate that one flow can get; infinite without a link.
  double bytes_per_second = 0;
  std::vector<const Link*> links{};
  /// The number of its last links that are trunks of a fat tree.
  long trunks = 0;
  /// For a folded route: how many times its bytes a message puts on the link, and whether that is
  /// the load of a trunk.
  double load = 1;
  bool is_bound_by_trunk = false;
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
