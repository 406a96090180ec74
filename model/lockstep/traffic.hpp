#pragma once

#include "model/schedule/critical_path.hpp"
#include "model/schedule/job.hpp"

namespace orrery::model::lockstep {

/// SimGrid routes a fat tree so that regular patterns never collide. Real routes between switches
/// do, which adds this fraction of their mean load to the busiest link. Only a fit sets it.
inline constexpr const char* collisions_name = "network.route_collisions";

/// Messages that all ranks start at the same moment. The busiest rank, card, link and memory
/// determine their time.
class Traffic {
 public:
  /// How the messages are sent, and what they cost apart from their routes.
  struct Manner {
    /// A rank's processor time for each message.
    Cost send;
    Cost receive;
    /// Whether MPI is given GPU memory directly, and whether messages are staged through the host.
    bool on_gpus = false;
    bool is_staged = false;
    /// Set for NCCL, whose kernels use all cards and pay no copy overhead.
    bool is_kernel = false;
    /// Whether the first messages travel while the rank still posts the others.
    bool streams = false;
    /// The draw of link jitter that applies to every message.
    double jitter = 0;
  };

  /// With `splits`, messages travel in the chunks of a pipelined transfer.
  Traffic(const Job& job, Network& network, ParameterId collisions, bool splits);

  /// Fastest if the messages between the same two nodes are added consecutively.
  void add(long from_rank, long to_rank, long bytes, double copies = 1);

  /// The most bytes that any rank has sent, and received, since the last `take`.
  double most_bytes_out() const;
  double most_bytes_in() const;

  /// Returns the time and counts of the messages added so far, and clears them.
  CriticalPath take(const Manner& manner);

 private:
  struct Amount {
    double messages = 0;
    double bytes = 0;

    void add(double more_messages, double more_bytes) {
      messages += more_messages;
      bytes += more_bytes;
    }
  };

  struct Rank {
    Amount out;
    Amount in;
    double local_bytes_out = 0;
    double local_bytes_in = 0;
  };

  struct Node {
    double leaving_messages = 0;
    double local_bytes = 0;
  };

  /// Adds the bytes of the latest pair of nodes to the links of their route.
  void trace_pair();
  Cost over_network(const Manner& manner) const;
  Cost inside_nodes(const Manner& manner) const;
  Cost on_rank(Amount Rank::* side, const Cost& each, bool is_staged) const;

  const Job& job_;
  Network& network_;
  /// no_parameter if routes do not collide.
  ParameterId collisions_;
  bool splits_;
  const TransferCosts& costs_ = job_.costs.transfers;
  const platforms::Node& hardware_ = job_.placement.hardware(0);
  std::vector<long> hosts_;
  std::vector<Network::Hop> hops_;

  struct Round {
    std::vector<Rank> ranks;
    std::vector<Node> nodes;
    /// Each link's busy time, indexed by Hop::link.
    std::vector<double> link_seconds{};
    /// For links between switches: the busiest one's time, and the summed time of all routes that
    /// cross them.
    double inner_link_seconds = 0;
    double crossing_seconds = 0;
    Route slowest_route{};
    /// The longest time of a single message without contention: on its route, and on one card.
    double longest_seconds = 0;
    double longest_card_seconds = 0;
    /// The size of the largest message or chunk; -1 if there is none.
    long largest_remote_bytes = -1;
    long largest_local_bytes = -1;
    long most_chunks = 1;
    std::pair<long, long> pair{-1, -1};
    double pair_bytes = 0;
    long pair_largest_bytes = 0;
  };
  Round new_round() const;
  Round round_ = new_round();
};

}  // namespace orrery::model::lockstep
