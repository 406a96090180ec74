#pragma once

#include "model/costs/collective_costs.hpp"
#include "model/mpi/exchange.hpp"
#include "scenarios/collectives/phase.hpp"

namespace orrery::model::mpi {

/// A message of a round, between members of a collective.
struct RoundMessage {
  scenarios::Delivery delivery;
  /// Its piece's size, and how many like it go with it.
  long bytes = 0;
  double copies = 1;
  /// Between like nodes: the route in place of the members' own.
  const Route* folded_route = nullptr;
};

/// Schedules the rounds of one call. In a round each member posts its sends, and waits for what it
/// receives and for its sends that need their receivers.
class Rounds {
 public:
  struct Manner {
    /// The rounds that this one stands for, and the nodes that each node does.
    double rounds = 1;
    double nodes = 1;
    /// That of folded routes.
    double load = 1;
    /// Every message's draw of the links' jitter.
    double jitter = 0;
    long packed_block = 0;
  };

  /// `ready` has an operation for each member, and follows the rounds.
  Rounds(Job& job, const CollectiveCosts& costs, std::span<const long> ranks, PerRank& ready,
         scenarios::Library library, bool on_gpus);

  /// Each sender's messages must follow each other, or it posts them in several batches.
  void add(std::span<const RoundMessage> messages, const Manner& manner);

  /// Whether such a message waits for its receiver.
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
    /// Of messages from its own node after the first, which it copies one after another.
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
