#pragma once

#include "model/schedule/critical_path.hpp"
#include "model/schedule/job.hpp"

namespace orrery::model::lockstep {

/// SimGrid routes a fat tree so that regular patterns never meet. In a real one the routes between
/// switches collide, which adds this share of their mean load to the busiest. Only a fit sets it.
inline constexpr const char* collisions_name = "network.route_collisions";

/// Messages that all ranks start at one moment. They take as long as the busiest rank, card, link
/// and memory do.
class Traffic {
 public:
  /// What the messages cost beyond their way.
  struct Manner {
    /// Of a rank's processor, for each message.
    Cost send;
    Cost receive;
    /// MPI is given the GPUs' own memory, or else each message is copied through the host's.
    bool on_gpus = false;
    bool is_staged = false;
    /// NCCL's kernels use all cards, and cost no copy's overhead.
    bool is_kernel = false;
    /// The first are on their way while the rank posts the others.
    bool streams = false;
    /// Every message's draw of the links' jitter.
    double jitter = 0;
  };

  /// With `splits`, messages travel in the chunks of a pipelined transfer.
  Traffic(const Job& job, Network& network, ParameterId collisions, bool splits);

  /// It is quickest if those between two nodes follow each other.
  void add(long from_rank, long to_rank, long bytes, double copies = 1);

  /// The most that a rank sends and receives, since the last `take`.
  double most_bytes_out() const;
  double most_bytes_in() const;

  /// Their time and their counts. Starts afresh.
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

  /// Adds the bytes between the last two nodes to the links of their route.
  void trace_pair();
  Cost over_network(const Manner& manner) const;
  Cost inside_nodes(const Manner& manner) const;
  Cost on_rank(Amount Rank::* side, const Cost& each, bool is_staged) const;

  const Job& job_;
  Network& network_;
  /// no_parameter where routes do not collide.
  ParameterId collisions_;
  bool splits_;
  const TransferCosts& costs_ = job_.costs.transfers;
  const platforms::Node& hardware_ = job_.placement.hardware(0);
  std::vector<long> hosts_;
  std::vector<Network::Hop> hops_;

  struct Round {
    std::vector<Rank> ranks;
    std::vector<Node> nodes;
    /// By the number of a hop.
    std::vector<double> link_seconds{};
    /// Of the links between switches: the busiest one's, and the sum of all routes over them.
    double inner_link_seconds = 0;
    double crossing_seconds = 0;
    Route slowest_route{};
    /// Of one message alone on its route, and on one of its node's cards.
    double longest_seconds = 0;
    double longest_card_seconds = 0;
    /// Of a message, or of its chunk; -1 without any.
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
