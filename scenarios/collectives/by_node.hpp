#pragma once

#include <memory>

#include "scenarios/collectives/trees.hpp"

// Phases of collectives that take into account which members share a node.

namespace orrery::scenarios {

/// Groups members by node. A node's members are consecutive, and the first is its leader.
class NodesOfMembers {
 public:
  /// `leaders` ascend from 0.
  NodesOfMembers(long members, std::vector<long> leaders);

  static NodesOfMembers of(long members, const std::function<long(long member)>& node_of);

  long members() const { return starts_->back(); }
  long count() const { return std::ssize(*starts_) - 1; }
  Range members_of(long node) const { return {(*starts_)[node], (*starts_)[node + 1]}; }
  long most_members() const { return most_members_; }
  bool are_alike() const { return count() * most_members_ == members(); }

  /// A block for each node, which holds `part` positions for each of its members.
  Blocks blocks_of(long part) const;

  /// The nodes whose leaders are among these members.
  Range led_by(Range members) const;

 private:
  std::shared_ptr<const std::vector<long>> starts_;
  long most_members_ = 0;
};

/// Runs `phase`, which has one member per node, on the nodes' leaders.
Phase among_leaders(const Phase& phase, const NodesOfMembers& nodes);

/// Runs `phase` inside every node. It must be sized for the fullest node, and follow a tree unless
/// the nodes are alike.
Phase on_every_node(const Phase& phase, const NodesOfMembers& nodes);

/// Gathers each member's part of the vector at its leader, along a binomial tree.
Phase gather_on_every_node(const NodesOfMembers& nodes, long part);

/// NCCL's allreduce: half of the vector goes up and down each of two binary trees of nodes, with a
/// chain inside each node (Sanders, Speck and Träff, 2009).
Phase allreduce_by_double_tree(const NodesOfMembers& nodes, long length, long segments);

}  // namespace orrery::scenarios
