#pragma once

#include <optional>

#include "real/machine.hpp"
#include "real/mpi/timing.hpp"
#include "real/program.hpp"

namespace orrery::real::mpi {

/// The MPI runtime: any workload or probe. Rank 0 returns the result.
std::optional<Result> measure(const Request& request);

// Each leaves this rank's part of the result in `timing`.

void measure_nbody(const Request& request, const Devices& devices, Timing& timing);
void measure_graphs(const Request& request, const Devices& devices, Timing& timing);
void measure_probe(const Request& request, const Devices& devices, Timing& timing);

}  // namespace orrery::real::mpi
