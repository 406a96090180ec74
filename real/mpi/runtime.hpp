#pragma once

#include <optional>

#include "real/machine.hpp"
#include "real/mpi/world.hpp"

namespace orrery::real::mpi {

/// The MPI runtime: any workload or probe. Rank 0 returns the result.
std::optional<Result> measure(const Request& request);

}  // namespace orrery::real::mpi
