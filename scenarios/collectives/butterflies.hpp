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

/// Bruck's algorithm, unless the members are a power of two.
Phase allgather_by_doubling(const Blocks& blocks);

/// A broadcast's allgather. Those without a partner get its blocks from their neighbours.
Plan spread_by_doubling(const Blocks& blocks);

}  // namespace orrery::scenarios
