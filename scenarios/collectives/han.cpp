#include "scenarios/collectives/han.hpp"

#include <bit>
#include <utility>

#include "scenarios/collectives/rules.hpp"

namespace orrery::scenarios {
namespace {

constexpr long han_segment_bytes = 64L << 10;

/// Lists the calls that HAN makes on `length` elements, inside the nodes and among their leaders.
class HanStages {
 public:
  /// Algorithms are chosen for `usual_length`, so that all segments have the same rounds.
  HanStages(const CollectiveCall& call, long usual_length, long length)
      : call_(call), usual_length_(usual_length), length_(length) {}

  Plan plan() {
    using enum CollectiveKind;
    if (call_.kind == barrier) {
      inside(barrier);
      between(barrier, Algorithm::automatic);
      inside(barrier);
    } else if (call_.kind == allgather) {
      gather();
      inside(bcast);
    } else {
      if (call_.kind != bcast) {
        inside(reduce);
        between(reduce, nonblocking_reduce());
      }
      if (call_.kind != reduce) {
        // A broadcast's first segment goes by a blocking call. Of several, it follows the rest
        // here.
        const bool blocks = call_.kind == bcast && call_.size <= usual_length_;
        between(bcast, blocks ? Algorithm::automatic : nonblocking_bcast());
        inside(bcast);
      }
    }
    std::erase_if(plan_, [](const Phase& phase) { return phase.rounds == 0; });
    return plan_;
  }

 private:
  // These two are the choices of the `libnbc` component.
  Algorithm nonblocking_reduce() const {
    const long count = usual_length_ * call_.element_bytes / element_bytes_of(call_.kind);
    const long leaders = call_.nodes.count();
    const bool divides = std::cmp_greater_equal(count, std::bit_floor<unsigned long>(leaders));
    return leaders > 2 && divides ? Algorithm::rabenseifner : Algorithm::binomial;
  }

  Algorithm nonblocking_bcast() const {
    return call_.nodes.count() <= 4 ? Algorithm::linear : Algorithm::binomial_doubling;
  }

  /// An automatic algorithm is the `tuned` component's choice.
  Plan stage(CollectiveKind kind, Algorithm algorithm, long members) const {
    CollectiveCall own{kind, algorithm, {members, {0}}, usual_length_, call_.element_bytes};
    choose_algorithm(own, Library::openmpi, {});
    own.size = length_;
    return plan_of(own);
  }

  void inside(CollectiveKind kind) {
    const NodesOfMembers& nodes = call_.nodes;
    const Algorithm algorithm = nodes.are_alike() ? Algorithm::automatic : Algorithm::binomial;
    for (const Phase& phase : stage(kind, algorithm, nodes.most_members()))
      plan_.push_back(on_every_node(phase, nodes));
  }

  void between(CollectiveKind kind, Algorithm algorithm) {
    for (const Phase& phase : stage(kind, algorithm, call_.nodes.count()))
      plan_.push_back(among_leaders(phase, call_.nodes));
  }

  void gather() {
    const NodesOfMembers& nodes = call_.nodes;
    plan_.push_back(gather_on_every_node(nodes, call_.size));
    CollectiveCall leaders{call_.kind,           Algorithm::automatic,
                           {nodes.count(), {0}}, call_.size * nodes.most_members(),
                           call_.element_bytes,  nodes.blocks_of(call_.size)};
    choose_algorithm(leaders, Library::openmpi, {});
    for (const Phase& phase : plan_of(leaders)) plan_.push_back(among_leaders(phase, nodes));
  }

  const CollectiveCall& call_;
  long usual_length_;
  long length_;
  Plan plan_;
};

}  // namespace

Plan plan_by_han(const CollectiveCall& call) {
  const long length = vector_size(call.kind, call.size, call.nodes.members());
  const long usual = std::max(han_segment_bytes / call.element_bytes, 1L);
  if (length <= usual || call.kind == CollectiveKind::allgather)
    return HanStages(call, length, length).plan();

  const long segments = (length + usual - 1) / usual;
  const std::array plans{HanStages(call, usual, usual).plan(),
                         HanStages(call, usual, length - (segments - 1) * usual).plan()};
  long rounds = 0;
  for (const Phase& phase : plans[0]) rounds += phase.rounds;
  const Range all{0, call.nodes.members()};
  const auto deliveries = [=](long round, long segment, Range, const Deliver& deliver) {
    auto phase = plans.at(segment == segments - 1 ? 1 : 0).begin();
    for (; round >= phase->rounds; ++phase) round -= phase->rounds;
    phase->deliveries(round, 0, all, [&](Delivery delivery) {
      delivery.piece.range.first += segment * usual;
      delivery.piece.range.end += segment * usual;
      deliver(delivery);
    });
  };
  return {{.rounds = rounds, .deliveries = deliveries, .segments = segments}};
}

}  // namespace orrery::scenarios
