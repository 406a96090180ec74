#pragma once

#include "scenarios/collectives/phase.hpp"

// Phases in which, in each round, every member sends to the one at the same cyclic distance.

namespace orrery::scenarios {

/// Member m starts with block m + `offset`, and ends with all.
Phase allgather_round_a_ring(const Blocks& blocks, long offset = 0);
Phase allgather_by_bruck(const Blocks& blocks);
Phase allgather_at_once(const Blocks& blocks);

/// Member m ends with block m + `offset` of all members combined.
Phase reduce_scatter_round_a_ring(const Blocks& blocks, long offset = 0);
Phase reduce_scatter_pairwise(const Blocks& blocks);

/// NCCL's parallel aggregated trees have Bruck's rounds and bytes, but the largest messages go to
/// the nearest members. Unequal blocks, which NCCL does not have, go in Bruck's order.
Phase allgather_by_pat(const Blocks& blocks);
Phase reduce_scatter_by_pat(const Blocks& blocks);

/// Block d of member m is for member m + d at the start, and from member m - d at the end.
Phase alltoall_directly(long members, long part, Phase::Order order);
Phase alltoall_by_bruck(long members, long part);

/// Also known as Bruck's barrier.
Phase disseminate(long members);

}  // namespace orrery::scenarios
