#pragma once

#include "scenarios/run.hpp"

namespace orrery::scenarios {

/// Whether an MPI rank of this run computes on extra threads. If not, it asks MPI for no thread
/// support, which spares every message the library's locks.
inline bool starts_threads(const Run& run) {
  return run.api == Api::openmp || run.cpu_share > 0 ||
         (!run.on_gpu() && run.workers_per_rank() > 1);
}

}  // namespace orrery::scenarios
