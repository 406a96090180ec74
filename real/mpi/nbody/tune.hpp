#pragma once

namespace orrery::real::mpi {

/// Prints the fastest shapes of the force kernels on this GPU. Returns the exit code.
int tune_kernels();

}  // namespace orrery::real::mpi
