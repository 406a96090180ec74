#pragma once

#include <optional>
#include <span>

#include "scenarios/collectives/by_node.hpp"
#include "scenarios/collectives/collective.hpp"

namespace orrery::scenarios {

/// The size of the segments that the pipelined algorithms cut a vector into.
inline constexpr long segment_bytes = 128L << 10;

struct CollectiveCall {
  CollectiveKind kind;
  Algorithm algorithm;
  NodesOfMembers nodes;
  /// Like the run table's `bytes`, but counted in elements.
  long size = 0;
  long element_bytes = 1;
  /// The members' parts of an allgather on one level, if they are not all of that size.
  std::optional<Blocks> parts{};
  /// Whether a reduce_scatter is MPI_Reduce_scatter, and not MPI_Reduce_scatter_block.
  bool lists_counts = false;
  /// The bandwidth of the slowest step round a ring of the members, by which NCCL and RCCL choose.
  /// The default serves where no platform is known.
  double ring_bytes_per_second = 25e9;
};

/// The algorithms available for the collective, without `automatic`.
std::span<const Algorithm> algorithms_for(CollectiveKind kind);

/// If the collective lacks the algorithm, throws an InputError that lists those it has.
void require_algorithm(CollectiveKind kind, Algorithm algorithm);

/// After the plan, every member has the result in its vector. For `reduce` only the root has it,
/// and for `reduce_scatter` each member has its own block of it.
Plan plan_of(const CollectiveCall& call);

/// The size of a member's input, and the range of its vector that ends up with the result.
long input_size(CollectiveKind kind, long size, long members, long member);
Range result_range(CollectiveKind kind, long size, long members, long member);

/// The algorithm that the node leaders of `two_level` use among themselves.
Algorithm algorithm_between_nodes(const CollectiveCall& call);

}  // namespace orrery::scenarios
