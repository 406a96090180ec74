#pragma once

#include <unordered_map>

#include "model/costs/noise.hpp"
#include "model/costs/transfer_costs.hpp"
#include "model/schedule/like_nodes.hpp"
#include "model/schedule/placement.hpp"
#include "model/schedule/schedule.hpp"
#include "model/schedule/window.hpp"

namespace orrery::model {

/// The messages that one scheduled message represents.
struct Multiple {
  /// Identical messages that travel at the same time.
  double copies = 1;
  /// Identical rounds, each of which would wait for the one before.
  double rounds = 1;
  /// Nodes that send the same message, which changes only the counts.
  double nodes = 1;
  /// The number of consecutive pieces in which each message travels.
  long fragments = 1;
};

/// Adds messages to a schedule, without their processor overheads. Only this class counts messages,
/// so the counts match what was scheduled. Nodes are numbered as in the job.
class Messages {
 public:
  Messages(const scenarios::Run& run, Window window, const Placement& placement, Schedule& schedule,
           Network& network, const TransferCosts& costs, Noise& noise);

  /// Sends from one node's host memory to another's.
  Op send(long from_node, long to_node, long bytes, After after, Multiple multiple = {});

  /// Sends between ranks. Inside a node, copies share its memory bandwidth or, with `on_gpus`, use
  /// the GPUs' links.
  Op send_between_ranks(long from_rank, long to_rank, long bytes, bool on_gpus, After after,
                        Multiple multiple = {});

  /// Sends over a network route. The message loads the links `load` times as much as its bytes do.
  Op send_over(const Route& route, long bytes, After after, Multiple multiple, double jitter,
               double load = 1);

  /// Sends between two ranks' GPUs on one node, after the links' latency and `overhead`.
  Op send_over_gpu_links(long from_rank, long to_rank, long bytes, const Cost& overhead,
                         After after, Multiple multiple);

  /// Sends up or down a binomial tree of `ranks` ranks on one node, adding the cost `each` at every
  /// level. Without bytes these are control messages.
  Op send_along_tree(long node, long ranks, long bytes, const Cost& each, After after);

  /// Occupies one of the node's network cards for a rank's messages. Returns no_op if each rank has
  /// its own card.
  Op pass_card(long node, double messages, Op ready);

  /// The latency of a control message, which is too small to cause contention and is not counted.
  Cost signal(long from_node, long to_node);

  /// The time for which small messages occupy their route, for callers to charge to the sender.
  Cost injection(long from_node, long to_node, double bytes);

  const Route& route(long from_node, long to_node, Network::Cards cards = Network::Cards::one) {
    return network_.route(hosts_[from_node], hosts_[to_node], cards);
  }

  /// A builder of folded routes, over which a few nodes represent all.
  LikeNodes like_nodes() { return {schedule_, network_, std::span(hosts_).first(run_.nodes)}; }

  /// Declares that from here on every node sends to every other, which the window's own messages do
  /// not show.
  void expect_all_to_all();

 private:
  /// Adds the message to the counts, and returns the total bytes that one node sends.
  double count(long bytes, const Multiple& multiple);

  /// A route of the window's nodes, and its load.
  struct FoldedRoute {
    const Route* route = nullptr;
    double load = 1;
  };

  const Route& add_shift(long distance, LikeNodes::Pace pace);
  FoldedRoute folded_route(long from_node, long to_node, long bytes);

  Op send_through_memory(long to_rank, long bytes, After after, const Multiple& multiple);

  /// The kinds of link inside a node. Each link is created on first use.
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
  /// Keyed by the distance between the nodes, which is negated for eager messages.
  std::unordered_map<long, FoldedRoute> shifts_;
  FoldedRoute all_to_all_;
  std::vector<Resource> cards_;
  std::unordered_map<long, const Link*> links_;
  /// Memory routes by receiving rank, and GPU routes by pair of ranks.
  std::vector<const Route*> memory_routes_;
  std::unordered_map<long, const Route*> gpu_routes_;
};

}  // namespace orrery::model
