#pragma once

#include "model/mpi/exchange.hpp"

namespace orrery::model::mpi {

/// The effective number of messages in a round whose latest arrival delays the critical path.
double rivals_in(const scenarios::Phase& phase, long member_count);

/// Sets the call's algorithm, and records the choice in the job.
void choose_algorithm(Job& job, scenarios::CollectiveCall& call, scenarios::Library library);

inline bool stays_on_gpus(const Job& job, scenarios::Library library) {
  return is_direct(job) || (job.run.on_gpu() && library == scenarios::Library::nccl);
}

/// Schedules one call among `ranks`. `ready` has an operation for each rank of the job: its arrival
/// on entry, and its departure on return. A call that exceeds the job's `call_operations` is
/// folded.
void add_collective(Job& job, const scenarios::Collective& collective, std::span<const long> ranks,
                    PerRank& ready);

}  // namespace orrery::model::mpi
