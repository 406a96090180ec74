#pragma once

#include "real/mpi/timing.hpp"

// Whether the run is the N-body, which is written directly in MPI. It shares no communication code
// with the Program that the model uses, so its counts and its emulation check that independently.

namespace orrery::real::mpi {

bool is_written_by_hand(const scenarios::Run& run);

/// Leaves this rank's part of the result in `timing`.
void measure_by_hand(const Request& request, const Devices& devices, Timing& timing);

}  // namespace orrery::real::mpi
