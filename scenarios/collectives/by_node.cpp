#include "scenarios/collectives/by_node.hpp"

#include <array>

namespace orrery::scenarios {

NodesOfMembers::NodesOfMembers(long members, std::vector<long> leaders) {
  leaders.push_back(members);
  starts_ = std::make_shared<const std::vector<long>>(std::move(leaders));
  for (long node = 0; node < count(); ++node)
    most_members_ = std::max(most_members_, members_of(node).size());
}

NodesOfMembers NodesOfMembers::of(long members, const std::function<long(long)>& node_of) {
  std::vector<long> leaders{0};
  for (long member = 1; member < members; ++member) {
    if (node_of(member) != node_of(member - 1)) leaders.push_back(member);
  }
  return {members, std::move(leaders)};
}

Blocks NodesOfMembers::blocks_of(long part) const {
  std::vector<long> starts(count());
  for (long node = 0; node < count(); ++node) starts[node] = members_of(node).first * part;
  return {members() * part, std::move(starts)};
}

Range NodesOfMembers::led_by(Range members) const {
  const auto position = [&](long member) {
    return std::ranges::lower_bound(*starts_, member) - starts_->begin();
  };
  return {position(members.first), position(members.end)};
}

Phase among_leaders(const Phase& phase, const NodesOfMembers& nodes) {
  Phase moved = phase;
  moved.deliveries = [=](long round, long segment, Range senders, const Deliver& deliver) {
    phase.deliveries(round, segment, nodes.led_by(senders), [&](Delivery delivery) {
      delivery.from = nodes.members_of(delivery.from).first;
      delivery.to = nodes.members_of(delivery.to).first;
      deliver(delivery);
    });
  };
  return moved;
}

Phase on_every_node(const Phase& phase, const NodesOfMembers& nodes) {
  Phase repeated = phase;
  repeated.symmetry = Phase::shift;
  repeated.deliveries = [=](long round, long segment, Range senders, const Deliver& deliver) {
    phase.deliveries(round, segment, {0, nodes.most_members()}, [&](const Delivery& delivery) {
      const Range led = nodes.led_by(senders);
      for (long node = led.first; node < led.end; ++node) {
        const Range members = nodes.members_of(node);
        if (std::max(delivery.from, delivery.to) >= members.size()) continue;
        deliver({members.first + delivery.from, members.first + delivery.to, delivery.piece,
                 delivery.combines});
      }
    });
  };
  return repeated;
}

Phase gather_on_every_node(const NodesOfMembers& nodes, long part) {
  Phase gather = on_every_node(reduce_along(knomial_tree(nodes.most_members(), 2), 0), nodes);
  gather.deliveries = [=, edges = gather.deliveries](long round, long segment, Range senders,
                                                     const Deliver& deliver) {
    edges(round, segment, senders, [&](const Delivery& edge) {
      const long node = nodes.led_by({0, edge.from}).end - 1;
      const long end = std::min(2 * edge.from - edge.to, nodes.members_of(node).end);
      deliver({edge.from, edge.to, {{edge.from * part, end * part}}});
    });
  };
  return gather;
}

Phase allreduce_by_double_tree(const NodesOfMembers& nodes, long length, long segments) {
  const std::array trees{in_order_tree(nodes.count(), false), in_order_tree(nodes.count(), true)};
  const long levels = trees[0].levels + nodes.most_members() - 1;
  const auto deliveries = [=](long round, long segment, Range, const Deliver& deliver) {
    const bool up = round < levels;
    const long level = up ? levels - 1 - round : round - levels;
    const Blocks halves(length, 2 * segments);
    const auto along = [&](long parent, long child, Piece piece) {
      deliver({up ? child : parent, up ? parent : child, piece, up});
    };
    if (const long link = level - trees[0].levels; link >= 0) {
      for (long node = 0; node < nodes.count(); ++node) {
        const Range members = nodes.members_of(node);
        if (link + 1 < members.size())
          along(members.first + link, members.first + link + 1, halves.from(2 * segment, 2));
      }
      return;
    }
    for (const long half : {0, 1}) {
      const Piece piece = halves.from(2 * segment + half);
      if (half == 1 && piece.size() == 0) continue;
      trees[half].edges(level, [&](long parent, long child) {
        along(nodes.members_of(parent).first, nodes.members_of(child).first, piece);
      });
    }
  };
  return {.rounds = 2 * levels, .deliveries = deliveries, .segments = segments};
}

}  // namespace orrery::scenarios
