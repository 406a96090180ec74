#pragma once

#include "scenarios/collectives/phase.hpp"

namespace orrery::scenarios {

/// A tree with member 0 at its root. An edge's level is below that of the edge into its parent.
struct Tree {
  using Edge = std::function<void(long parent, long child)>;

  long levels = 0;
  std::function<void(long level, const Edge&)> edges;
};

Tree flat_tree(long members);
Tree chain_tree(long members);

/// The farthest children come first. Radix 2 gives the binomial tree.
Tree knomial_tree(long members, long radix);

/// The binomial tree whose nearest child comes first.
Tree doubling_tree(long members);

/// Either of those two, where a parent sends to all its children at once, as in Open MPI.
Tree with_children_together(const Tree& tree, long radix);

/// A member's children are one and two widths of its level past it, as in Open MPI.
Tree binary_tree(long members);

/// The second is the first mirrored or shifted, so that a leaf of one is inside the other, and its
/// root is not member 0.
Tree in_order_tree(long members, bool second);

/// The whole vector from the root to all, or combined from all to the root.
Phase broadcast_along(const Tree& tree, long length, long segments = 1);
Phase reduce_along(const Tree& tree, long length, long segments = 1);

/// Along a binomial tree, each member's block from the root to it.
Phase scatter_binomially(const Blocks& blocks);

}  // namespace orrery::scenarios
