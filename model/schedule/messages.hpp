#pragma once

#include <unordered_map>

#include "model/costs/noise.hpp"
#include "model/costs/transfer_costs.hpp"
#include "model/schedule/like_nodes.hpp"
#include "model/schedule/placement.hpp"
#include "model/schedule/schedule.hpp"
#include "model/schedule/window.hpp"

namespace orrery::model {

/// What one scheduled message stands for.
struct Multiple {
  /// Messages like it that travel together with it.
  double copies = 1;
  /// Rounds like its own, each of which would wait for the one before.
  double rounds = 1;
  /// Nodes that send the same, which changes only the counts.
  double nodes = 1;
  /// The pieces, one behind the other, that each travels in.
  long fragments = 1;
};

/// Puts messages into a schedule, without the processors' part. Nothing else counts messages, so
/// the counts are those of what was scheduled. Nodes are numbered as in the job.
class Messages {
 public:
  Messages(const scenarios::Run& run, Window window, const Placement& placement, Schedule& schedule,
           Network& network, const TransferCosts& costs, Noise& noise);

  /// From host memory to host memory.
  Op send(long from_node, long to_node, long bytes, After after, Multiple multiple = {});

  /// The same between ranks, whose copies inside a node share its memory. With `on_gpus` they use
  /// the GPUs' links there.
  Op send_between_ranks(long from_rank, long to_rank, long bytes, bool on_gpus, After after,
                        Multiple multiple = {});

  /// Over a route of the network. It loads the links `load` times as much as its bytes do.
  Op send_over(const Route& route, long bytes, After after, Multiple multiple, double jitter,
               double load = 1);

  /// Between two ranks' GPUs on one node, after the links' latency and `overhead`.
  Op send_over_gpu_links(long from_rank, long to_rank, long bytes, const Cost& overhead,
                         After after, Multiple multiple);

  /// Among `ranks` ranks of a node, up or down a binomial tree, with `each` more for every level.
  /// Without bytes these are control messages.
  Op send_along_tree(long node, long ranks, long bytes, const Cost& each, After after);

  /// A rank's turn at its node's cards for that many messages; no_op if it has one to itself.
  Op pass_card(long node, double messages, Op ready);

  /// A control message, too small to hold anything up. It is not counted.
  Cost signal(long from_node, long to_node);

  /// The time that small messages keep their route busy, for a sender that counts it as its own.
  Cost injection(long from_node, long to_node, double bytes);

  const Route& route(long from_node, long to_node, Network::Cards cards = Network::Cards::one) {
    return network_.route(hosts_[from_node], hosts_[to_node], cards);
  }

  /// For routes over which a few nodes stand for all.
  LikeNodes like_nodes() { return {schedule_, network_, std::span(hosts_).first(run_.nodes)}; }

  /// From here on every node sends to every other, which a window's own messages do not show.
  void expect_all_to_all();

 private:
  /// Returns all the bytes that one node sends.
  double count(long bytes, const Multiple& multiple);

  /// A route of the window's nodes, and its load.
  struct FoldedRoute {
    const Route* route = nullptr;
    double load = 1;
  };

  const Route& add_shift(long distance, LikeNodes::Pace pace);
  FoldedRoute folded_route(long from_node, long to_node, long bytes);

  Op send_through_memory(long to_rank, long bytes, After after, const Multiple& multiple);

  /// Inside a node, made when it is first asked for.
  enum class Port : std::uint8_t { memory, core, out_of_gpu, into_gpu };
  const Link& link(Port port, long owner, double bytes_per_second);

  const scenarios::Run& run_;
  Window window_;
  const Placement& placement_;
  Schedule& schedule_;
  Network& network_;
  const TransferCosts& costs_;
  Noise& noise_;
  /// Each node's position in the platform.
  std::vector<long> hosts_;
  LikeNodes like_nodes_ = like_nodes();
  /// By the distance, which is negative for a ring's.
  std::unordered_map<long, FoldedRoute> shifts_;
  FoldedRoute all_to_all_;
  std::vector<Resource> cards_;
  std::unordered_map<long, const Link*> links_;
  /// By the receiving rank, and by the pair of ranks.
  std::vector<const Route*> memory_routes_;
  std::unordered_map<long, const Route*> gpu_routes_;
};

}  // namespace orrery::model
