#pragma once

#include "real/mpi/timing.hpp"

// The N-body as one would write it for MPI by hand. It shares no communication with the Program
// that the model lowers, so its counts and its emulation are an independent check of that.

namespace orrery::real::mpi {

bool is_written_by_hand(const scenarios::Run& run);

/// Leaves this rank's part of the result in `timing`.
void measure_by_hand(const Request& request, const Devices& devices, Timing& timing);

}  // namespace orrery::real::mpi
