#pragma once

#include <span>

#include "scenarios/collectives/by_node.hpp"
#include "scenarios/collectives/collective.hpp"

namespace orrery::scenarios {

/// What the pipelined algorithms cut a vector into.
inline constexpr long segment_bytes = 128L << 10;

struct CollectiveCall {
  CollectiveKind kind;
  Algorithm algorithm;
  NodesOfMembers nodes;
  /// In elements, and otherwise as the run table's `bytes`.
  long size = 0;
  long element_bytes = 1;
};

/// Those that the collective has, without `automatic`.
std::span<const Algorithm> algorithms_for(CollectiveKind kind);

/// Throws an InputError that lists the collective's algorithms.
void require_algorithm(CollectiveKind kind, Algorithm algorithm);

/// At the end every member has the result in its vector. For `reduce` only the root has, and for
/// `reduce_scatter` each in its own block.
Plan plan_of(const CollectiveCall& call);

/// What a member brings, and where in its vector it ends with a result.
long input_size(CollectiveKind kind, long size, long members, long member);
Range result_range(CollectiveKind kind, long size, long members, long member);

/// What the leaders of `two_level` do between them.
Algorithm algorithm_between_nodes(const CollectiveCall& call);

}  // namespace orrery::scenarios
