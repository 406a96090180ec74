#pragma once

#include "model/mpi/exchange.hpp"

namespace orrery::model::mpi {

/// Among how many messages of a round the slowest path picks the latest.
double rivals_in(const scenarios::Phase& phase, long member_count);

/// Fills the algorithm in, and notes it in the job.
void choose_algorithm(Job& job, scenarios::CollectiveCall& call, scenarios::Library library);

inline bool stays_on_gpus(const Job& job, scenarios::Library library) {
  return is_direct(job) || (job.run.on_gpu() && library == scenarios::Library::nccl);
}

/// Schedules one call. `ranks` are its members, and `ready` has an operation for each rank of the
/// job: when it arrives, and afterwards when it leaves. What is past the job's `call_operations` is
/// folded.
void add_collective(Job& job, const scenarios::Collective& collective, std::span<const long> ranks,
                    PerRank& ready);

}  // namespace orrery::model::mpi
