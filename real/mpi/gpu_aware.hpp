#pragma once

#include "real/device.hpp"

namespace orrery::real::mpi {

/// Throws InputError unless MPI can be given the device's memory.
void require_mpi_to_read(const Device& device);

}  // namespace orrery::real::mpi
