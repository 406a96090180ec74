#include "model/mpi/collective.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "model/mpi/rounds.hpp"
#include "support/require.hpp"

namespace orrery::model::mpi {
namespace {

using namespace scenarios;

/// Posting, the transfer and its completion.
constexpr double operations_a_message = 3;

/// Tracing one node's route takes this fraction of the time to simulate an operation.
constexpr double operations_a_route = 1.0 / 8;

constexpr long least_rounds = 8;

class Call {
 public:
  Call(Job& job, const CollectiveCosts& costs, std::span<const long> ranks, PerRank& ready,
       Library library, bool on_gpus)
      : job_(job),
        ranks_(ranks),
        ready_(ready),
        rounds_(job, costs, ranks, ready, library, on_gpus),
        like_nodes_(job.messages.like_nodes()) {}

  /// `operations` is the budget for folding. Without one, nothing is folded.
  void add(const Phase& phase, std::optional<double> operations) {
    const double all = messages_of(phase) * operations_a_message;
    senders_ = {0, std::ssize(ranks_)};
    if (!operations) {
      require(all <= max_operations,
              "the whole collective takes about {:.3g} simulated operations, past the limit of {}; "
              "use --engine model, or fewer ranks or bytes",
              all, max_operations);
    }
    jitter_ = job_.noise.worst_link_draw(rivals_in(phase, std::ssize(ranks_)));
    if (!operations || all <= *operations) return add_whole(phase);
    if (phase.segments > 3) return add_pipeline(phase);
    if (phase.symmetry != Phase::none && has_like_nodes()) fold_nodes();
    const double share = static_cast<double>(senders_.size()) / static_cast<double>(ranks_.size());
    const double routes = is_folded() && phase.order != Phase::ring ? job_.run.nodes : 0;
    const double each =
        share * all / static_cast<double>(phase.rounds) + routes * operations_a_route;
    const long affordable = std::max(least_rounds, std::lround(*operations / each));
    phase.order == Phase::distinct || affordable >= phase.rounds ? add_whole(phase)
                                                                 : add_sample(phase, affordable);
    if (is_folded()) unfold_nodes();
  }

 private:
  /// An estimate of the number of messages in a phase.
  double messages_of(const Phase& phase) const {
    const auto members = static_cast<double>(ranks_.size());
    double messages = 0;
    const Deliver count = [&](const Delivery&) { ++messages; };
    if (phase.symmetry == Phase::none) {
      for (long round = 0; round < phase.rounds; ++round)
        phase.deliveries(round, 0, {0, std::ssize(ranks_)}, count);
      return messages * static_cast<double>(phase.segments);
    }
    // The last node is typical of all nodes, and one round is typical of rounds that are alike.
    const long last = std::min(std::ssize(ranks_), job_.run.ranks_per_node);
    const long counted = phase.order == Phase::distinct ? phase.rounds : 1;
    for (long round = 0; round < counted; ++round)
      phase.deliveries(round, 0, {std::ssize(ranks_) - last, std::ssize(ranks_)}, count);
    return std::max(messages, 1.0) * members / static_cast<double>(last) *
           static_cast<double>(phase.rounds) / static_cast<double>(counted);
  }

  bool has_like_nodes() const {
    return job_.run.nodes > 1 && std::ssize(ranks_) == job_.run.nodes * job_.run.ranks_per_node &&
           std::ranges::is_sorted(ranks_) && job_.placement.nodes_are_alike();
  }

  bool is_folded() const { return senders_.size() < std::ssize(ranks_); }

  /// The last node represents all nodes, since none of its ranks sits out a butterfly. Each of its
  /// ranks starts when the last of the ranks that it represents is ready.
  void fold_nodes() {
    const long on_node = job_.run.ranks_per_node;
    senders_.first = senders_.end - on_node;
    std::vector<Op> arrivals;
    for (long place = 0; place < on_node; ++place) {
      arrivals.clear();
      for (long member = place; member < senders_.end; member += on_node) {
        if (arrivals.empty() || arrivals.back() != ready_[member])
          arrivals.push_back(ready_[member]);
      }
      ready_[senders_.first + place] = job_.schedule.join(arrivals);
    }
    job_.folds.nodes = true;
    ring_routes_.clear();
  }

  void unfold_nodes() {
    for (long member = 0; member < senders_.first; ++member)
      ready_[member] = ready_[senders_.first + member % senders_.size()];
  }

  void add_whole(const Phase& phase) {
    for (long turn = 0; turn < phase.turns(); ++turn) {
      if (phase.order == Phase::at_once) {
        for (long round = 0; round < phase.rounds; ++round) list(phase, round, 0, 1);
      } else if (phase.segments == 1) {
        list(phase, turn, 0, 1);
      } else {
        phase.deliveries_in_turn(turn, senders_, [&](const Delivery& delivery) {
          messages_.push_back({delivery, delivery.piece.size()});
        });
      }
      add_round(phase, 1);
    }
  }

  /// Adds `count` evenly spaced rounds, each weighted to cover the rounds left out.
  void add_sample(const Phase& phase, long count) {
    // Round down so that a block crosses links between nodes in proportion to the whole ring.
    const long on_node = job_.run.ranks_per_node;
    if (phase.order == Phase::ring && count > on_node) count -= count % on_node;
    const double weight = static_cast<double>(phase.rounds) / static_cast<double>(count);
    const bool together = phase.order == Phase::at_once;
    for (long sample = 0; sample < count; ++sample) {
      list(phase, sampled_distance(sample, count, phase.rounds) - 1, 0, together ? weight : 1);
      if (!together) add_round(phase, weight);
    }
    if (together) add_round(phase, 1);
    job_.folds.rounds = std::max(job_.folds.rounds, {phase.rounds, count});
  }

  /// The first segment fills the pipeline and the last drains it. In between, all edges are busy.
  void add_pipeline(const Phase& phase) {
    const auto pass_through = [&](long segment) {
      for (long round = 0; round < phase.rounds; ++round) {
        list(phase, round, segment, 1);
        add_round(phase, 1);
      }
    };
    pass_through(0);
    const auto middle = static_cast<double>(phase.segments - 2);
    for (long round = 0; round < phase.rounds; ++round) list(phase, round, phase.segments / 2, 1);
    // An eager segment does not wait for the one before it to arrive.
    const bool waits = rounds_.is_rendezvous(messages_.front().bytes);
    for (RoundMessage& message : messages_) message.copies = waits ? 1 : middle;
    add_round(phase, waits ? middle : 1);
    pass_through(phase.segments - 1);
    job_.folds.segments = phase.segments;
  }

  void list(const Phase& phase, long round, long segment, double copies) {
    const std::size_t first = messages_.size();
    phase.deliveries(round, segment, senders_, [&](const Delivery& delivery) {
      messages_.push_back({delivery, delivery.piece.size(), copies});
    });
    if (is_folded()) fold_routes(phase, round, std::span(messages_).subspan(first));
  }

  LikeNodes::Pace pace_of(const Phase& phase, long bytes) const {
    using enum LikeNodes::Pace;
    if (phase.order == Phase::ring) return mean;
    if (phase.order == Phase::at_once || rounds_.is_rendezvous(bytes)) return longest;
    return phase.order == Phase::alike ? mean : slowest_path;
  }

  /// A message that leaves the representative node returns to it, as if from another node.
  void fold_routes(const Phase& phase, long round, std::span<RoundMessage> messages) {
    const long on_node = senders_.size();
    std::map<long, std::vector<RoundMessage*>> by_node;
    for (RoundMessage& message : messages) {
      if (!senders_.contains(message.delivery.to))
        by_node[message.delivery.to / on_node].push_back(&message);
    }
    for (const auto& [target_node, leaving] : by_node) {
      double bytes = 0;
      for (const RoundMessage* message : leaving)
        bytes += message->copies * static_cast<double>(message->bytes);
      const long place = leaving.front()->delivery.from % on_node;
      const auto partner = [&](long node) {
        std::optional<long> to;
        const long sender = node * on_node + place;
        phase.deliveries(round, 0, {sender, sender + 1},
                         [&](const Delivery& delivery) { to = delivery.to / on_node; });
        return to;
      };
      const Route*& known = ring_routes_[target_node];
      if (phase.order != Phase::ring || known == nullptr) {
        known = &like_nodes_.add(std::max(bytes, 1.0), partner,
                                 pace_of(phase, leaving.front()->bytes), rounds_.cards());
        has_new_routes_ = true;
      }
      for (RoundMessage* message : leaving) {
        Delivery& delivery = message->delivery;
        message->folded_route = known;
        delivery.to = phase.symmetry == Phase::exchange ? delivery.from
                                                        : senders_.first + delivery.to % on_node;
      }
    }
  }

  void add_round(const Phase& phase, double weight) {
    if (std::exchange(has_new_routes_, false)) load_ = like_nodes_.take_load(1);
    if (phase.order == Phase::at_once || phase.segments > 1) {
      std::ranges::stable_sort(messages_, {},
                               [](const RoundMessage& message) { return message.delivery.from; });
    }
    const auto members = static_cast<double>(ranks_.size());
    rounds_.add(messages_, {.rounds = weight,
                            .nodes = members / static_cast<double>(senders_.size()),
                            .load = load_,
                            .jitter = jitter_,
                            .packed_block = phase.packed_block});
    messages_.clear();
  }

  Job& job_;
  std::span<const long> ranks_;
  PerRank& ready_;
  Rounds rounds_;
  LikeNodes like_nodes_;
  /// All members, or only those of the representative node.
  Range senders_;
  std::vector<RoundMessage> messages_;
  /// Folded routes by destination node. A ring reuses them for all its rounds.
  std::map<long, const Route*> ring_routes_;
  bool has_new_routes_ = false;
  double load_ = 1;
  double jitter_ = 0;
};

}  // namespace

// Over a few rounds this is about the square root of the number of members. A block that goes round
// a ring waits for no other.
double rivals_in(const Phase& phase, long member_count) {
  const auto members = static_cast<double>(member_count);
  switch (phase.order) {
    case Phase::ring:
      return 1;
    case Phase::alike:
      return 2;
    case Phase::at_once:
      return members * members;
    default:
      return std::sqrt(members);
  }
}

void choose_algorithm(Job& job, CollectiveCall& call, Library library) {
  if (std::ranges::count(algorithms_for(call.kind), call.algorithm) == 0)
    call.algorithm = Algorithm::automatic;
  const Rule* rule = scenarios::choose_algorithm(call, library, job.rules);
  const bool is_replaced = std::ranges::any_of(job.rules, [&](auto& own) { return &own == rule; });
  job.algorithms.insert(
      {std::string(name_of(call.kind)),
       call.algorithm != Algorithm::two_level
           ? std::string(name_of(call.algorithm))
           : fmt::format("two_level with {} between nodes", name_of(algorithm_between_nodes(call))),
       rule == nullptr ? "as asked"
       : rule->fitted  ? "fitted"
       : is_replaced   ? "by the given rules"
                       : fmt::format("assumed from {}'s rules", name_of(library))});
}

void add_collective(Job& job, const Collective& collective, std::span<const long> ranks,
                    PerRank& ready) {
  CollectiveCall call{
      collective.kind, collective.algorithm,
      NodesOfMembers::of(std::ssize(ranks),
                         [&](long member) { return job.placement.node_of_rank(ranks[member]); }),
      collective.bytes};
  choose_algorithm(job, call, collective.library);
  const bool on_gpus = stays_on_gpus(job, collective.library);
  const CollectiveCosts costs(job.costs, collective.library, collective.kind, on_gpus);
  const long members = std::ssize(ranks);
  const auto staged = [&](long member, Direction direction, long bytes) {
    return on_gpus || bytes == 0 ? Cost() : staging(job, ranks[member], direction, bytes);
  };

  // Ranks that arrive together and have equal costs share one operation, which folding detects.
  PerRank own(members);
  const auto add_for_each = [&](const auto& bytes_of, const auto& cost_of) {
    Op after = no_op;
    for (long member = 0; member < members; ++member) {
      const bool is_same = member > 0 && own[member] == after && job.placement.nodes_are_alike() &&
                           bytes_of(member) == bytes_of(member - 1);
      after = own[member];
      own[member] = is_same ? own[member - 1]
                            : job.schedule.add(cost_of(member), {after}, lane_of(ranks[member]));
    }
  };
  for (long member = 0; member < members; ++member) own[member] = ready[ranks[member]];
  const auto bytes_in = [&](long member) {
    return input_size(collective.kind, collective.bytes, members, member);
  };
  add_for_each(bytes_in, [&](long member) {
    Cost cost = costs.call + staged(member, Direction::to_host, bytes_in(member));
    // The rank copies its own part from the input to the result.
    if (vector_size(collective.kind, 1, 2) > 1)
      cost.add(costs.pack_byte, static_cast<double>(collective.bytes));
    return cost;
  });

  const Plan plan = plan_of(call);
  std::optional<double> operations;
  if (job.call_operations) {
    operations = static_cast<double>(*job.call_operations * members) /
                 static_cast<double>(job.run.ranks() * std::max(std::ssize(plan), 1L));
  }
  Call rounds(job, costs, ranks, own, collective.library, on_gpus);
  for (const Phase& phase : plan) rounds.add(phase, operations);

  const auto bytes_out = [&](long member) {
    return result_range(collective.kind, collective.bytes, members, member).size();
  };
  if (job.run.on_gpu() && !on_gpus) {
    add_for_each(bytes_out, [&](long member) {
      return staged(member, Direction::to_device, bytes_out(member));
    });
  }
  for (long member = 0; member < members; ++member) ready[ranks[member]] = own[member];
}

}  // namespace orrery::model::mpi
