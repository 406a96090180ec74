#pragma once

#include "real/mpi/timing.hpp"

namespace orrery::real::mpi {

/// Sets up, warms up, times and checks the request's Program. Leaves this rank's part of the result
/// in `timing`.
void interpret(const Request& request, const Devices& devices, Timing& timing);

}  // namespace orrery::real::mpi
