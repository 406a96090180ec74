#pragma once

#include "model/mpi/exchange.hpp"

// Each takes when the ranks arrive, and returns when they leave.

namespace orrery::model::mpi {

PerRank barrier(Job& job, const PerRank& ready);

/// `bytes` has each rank's part. Only `rounds` of a ring's rounds are scheduled; of a direct
/// exchange's, that many stand for all.
PerRank allgather(Job& job, std::span<const scenarios::WorldCall> calls, long rounds,
                  PerRank ready);

}  // namespace orrery::model::mpi
