#pragma once

#include "scenarios/collectives/algorithms.hpp"

namespace orrery::scenarios {

/// The algorithm that NCCL's or RCCL's own cost model finds quickest for an allreduce, an allgather
/// or a reduce_scatter. Its times only choose; the simulation then times the choice.
Algorithm cheapest_algorithm(const CollectiveCall& call, Library library);

}  // namespace orrery::scenarios
