#pragma once

#include "model/costs/collective_costs.hpp"
#include "model/mpi/exchange.hpp"
#include "scenarios/collectives/phase.hpp"

namespace orrery::model::mpi {

/// A message of a round, between members of a collective.
struct RoundMessage {
  scenarios::Delivery delivery;
  /// The size of its piece, and the number of identical messages that it represents.
  long bytes = 0;
  double copies = 1;
  /// If nodes are folded, the route that replaces the one between the members.
  const Route* folded_route = nullptr;
};

/// Schedules the rounds of one call. In a round each member posts its sends, then waits for its
/// receives and for its rendezvous sends.
class Rounds {
 public:
  struct Manner {
    /// The number of rounds that this one represents, and the number of nodes that each node does.
    double rounds = 1;
    double nodes = 1;
    /// The load factor of folded routes.
    double load = 1;
    /// The draw of link jitter that applies to every message.
    double jitter = 0;
    long packed_block = 0;
  };

  /// `ready` has an operation for each member, and is updated after each round.
  Rounds(Job& job, const CollectiveCosts& costs, std::span<const long> ranks, PerRank& ready,
         scenarios::Library library, bool on_gpus);

  /// Each sender's messages must be consecutive, or it posts them in several batches.
  void add(std::span<const RoundMessage> messages, const Manner& manner);

  /// Whether a message of that size waits for its receiver.
  bool is_rendezvous(long bytes) const {
    return !is_kernel_ && job_.costs.transfers.is_rendezvous(bytes);
  }

  Network::Cards cards() const { return is_kernel_ ? Network::Cards::all : Network::Cards::one; }

 private:
  /// What a member has to finish in the round.
  struct Pending {
    std::vector<Op> awaited;
    Op posted = no_op;
    double received = 0;
    double received_bytes = 0;
    double combined_bytes = 0;
    /// The bytes of all but the first message from its own node, which it copies one after another.
    double later_local_bytes = 0;
    long local_message_bytes = -1;
  };

  long node_of(long member) const { return job_.placement.node_of_rank(ranks_[member]); }
  bool leaves_node(const RoundMessage& message) const;
  Pending& pending(long member);
  void add_packing(Cost& cost, double bytes, const Manner& manner) const;
  void post(std::span<const RoundMessage> sends, const Manner& manner);
  Op transfer(const RoundMessage& message, After after, const Manner& manner);
  void complete(long member, const Manner& manner);

  Job& job_;
  const CollectiveCosts& costs_;
  std::span<const long> ranks_;
  PerRank& ready_;
  bool is_kernel_;
  bool on_gpus_;
  std::vector<Pending> pending_;
  /// The members that take part in this round.
  std::vector<long> busy_;
};

}  // namespace orrery::model::mpi
