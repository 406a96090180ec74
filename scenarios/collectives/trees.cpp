#include "scenarios/collectives/trees.hpp"

#include <bit>

namespace orrery::scenarios {
namespace {

long doublings_to(long members) { return std::bit_width<unsigned long>(members - 1); }

}  // namespace

Tree flat_tree(long members) {
  return {std::min(members - 1, 1L), [=](long /*level*/, const Tree::Edge& edge) {
            for (long child = 1; child < members; ++child) edge(0, child);
          }};
}

Tree chain_tree(long members) {
  return {members - 1, [](long level, const Tree::Edge& edge) { edge(level, level + 1); }};
}

Tree knomial_tree(long members, long radix) {
  std::vector<long> distances;
  for (long distance = 1; distance < members; distance *= radix)
    distances.insert(distances.begin(), distance);
  return {std::ssize(distances), [=](long level, const Tree::Edge& edge) {
            const long distance = distances[level];
            for (long parent = 0; parent < members; parent += radix * distance) {
              const long end = std::min(parent + radix * distance, members);
              for (long child = parent + distance; child < end; child += distance)
                edge(parent, child);
            }
          }};
}

Tree doubling_tree(long members) {
  return {doublings_to(members), [=](long level, const Tree::Edge& edge) {
            const long distance = 1L << level;
            for (long child = distance; child < std::min(2 * distance, members); ++child)
              edge(child - distance, child);
          }};
}

// A member's depth is the number of its non-zero digits in base `radix`.
Tree with_children_together(const Tree& tree, long radix) {
  return {tree.levels, [=](long depth, const Tree::Edge& edge) {
            const Tree::Edge if_at_depth = [&](long parent, long child) {
              long digits = 0;
              for (long rest = parent; rest > 0; rest /= radix) digits += rest % radix > 0 ? 1 : 0;
              if (digits == depth) edge(parent, child);
            };
            for (long level = 0; level < tree.levels; ++level) tree.edges(level, if_at_depth);
          }};
}

Tree binary_tree(long members) {
  return {doublings_to(members + 1) - 1, [=](long level, const Tree::Edge& edge) {
            const long width = 1L << level;
            for (long parent = width - 1; parent < 2 * width - 1; ++parent) {
              for (const long child : {parent + width, parent + 2 * width}) {
                if (child < members) edge(parent, child);
              }
            }
          }};
}

// A member's height in the tree is the position of its lowest set bit.
Tree in_order_tree(long members, bool second) {
  const long levels = doublings_to(members);
  const auto placed = [=](long member) {
    if (!second) return member;
    return members % 2 == 0 ? members - 1 - member : (member + 1) % members;
  };
  return {levels, [=](long level, const Tree::Edge& edge) {
            const long bit = 1L << (levels - 1 - level);
            for (long child = bit; child < members; child += 2 * bit) {
              const long above = (child - bit) | 2 * bit;
              edge(placed(above < members ? above : child - bit), placed(child));
            }
          }};
}

Phase broadcast_along(const Tree& tree, long length, long segments) {
  return {.rounds = tree.levels,
          .deliveries =
              [=](long round, long segment, Range /*senders*/, const Deliver& deliver) {
                const Piece piece = Blocks(length, segments).from(segment);
                tree.edges(round,
                           [&](long parent, long child) { deliver({parent, child, piece}); });
              },
          .segments = segments};
}

Phase reduce_along(const Tree& tree, long length, long segments) {
  return {.rounds = tree.levels,
          .deliveries =
              [=](long round, long segment, Range /*senders*/, const Deliver& deliver) {
                const Piece piece = Blocks(length, segments).from(segment);
                tree.edges(tree.levels - 1 - round,
                           [&](long parent, long child) { deliver({child, parent, piece, true}); });
              },
          .segments = segments};
}

Phase scatter_binomially(const Blocks& blocks) {
  const Tree tree = knomial_tree(blocks.count(), 2);
  return {tree.levels,
          [=](long round, long /*segment*/, Range /*senders*/, const Deliver& deliver) {
            tree.edges(round, [&](long parent, long child) {
              const long subtree = std::min(child - parent, blocks.count() - child);
              deliver({parent, child, blocks.from(child, subtree)});
            });
          }};
}

}  // namespace orrery::scenarios
