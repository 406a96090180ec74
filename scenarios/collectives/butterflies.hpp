#pragma once

#include "scenarios/collectives/phase.hpp"

// Algorithms in which pairs exchange at distances that double or halve, after Thakur, Rabenseifner
// and Gropp (2005). Members past a power of two first hand their data to a neighbour.

namespace orrery::scenarios {

Plan barrier_by_doubling(long members);
Plan allreduce_by_doubling(long members, long length);
Plan allreduce_by_rabenseifner(long members, long length);
Plan reduce_by_rabenseifner(long members, long length);
Plan reduce_scatter_by_halving(const Blocks& blocks);

/// Falls back to Bruck's algorithm unless the number of members is a power of two.
Phase allgather_by_doubling(const Blocks& blocks);

/// The allgather stage of a broadcast. Members that have no partner in a round get the missing
/// blocks from their neighbours.
Plan spread_by_doubling(const Blocks& blocks);

}  // namespace orrery::scenarios
