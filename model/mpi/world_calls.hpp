#pragma once

#include "model/mpi/exchange.hpp"

// Both functions take each rank's arrival operation, and return its departure.

namespace orrery::model::mpi {

PerRank barrier(Job& job, const PerRank& ready);

/// `calls` has each rank's part. Only `rounds` of a ring's rounds are scheduled; in a direct
/// exchange, that many rounds represent all.
PerRank allgather(Job& job, std::span<const scenarios::WorldCall> calls, long rounds,
                  PerRank ready);

}  // namespace orrery::model::mpi
