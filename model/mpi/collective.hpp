#pragma once

#include "model/mpi/exchange.hpp"

namespace orrery::model::mpi {

/// Schedules one call. `ranks` are its members, and `ready` has an operation for each rank of the
/// job: when it arrives, and afterwards when it leaves. What is past the job's `call_operations` is
/// folded.
void add_collective(Job& job, const scenarios::Collective& collective, std::span<const long> ranks,
                    PerRank& ready);

}  // namespace orrery::model::mpi
