#pragma once

#include "scenarios/collectives/phase.hpp"

namespace orrery::scenarios {

/// A tree with member 0 at its root. An edge has a greater level than the edge into its parent.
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

/// Makes a knomial or doubling tree send to all children of a parent at once, as in Open MPI.
Tree with_children_together(const Tree& tree, long radix);

/// Member m, in a level of width w, has the children m + w and m + 2w, as in Open MPI.
Tree binary_tree(long members);

/// A binary tree numbered in order. The `second` tree is the first mirrored or shifted, so that a
/// leaf of one is an inner node of the other; its root is not member 0.
Tree in_order_tree(long members, bool second);

/// These broadcast the whole vector from the root, or reduce it to the root.
Phase broadcast_along(const Tree& tree, long length, long segments = 1);
Phase reduce_along(const Tree& tree, long length, long segments = 1);

/// Sends each member's block from the root to that member, along a binomial tree.
Phase scatter_binomially(const Blocks& blocks);

}  // namespace orrery::scenarios
