#pragma once

#include "scenarios/run.hpp"

namespace orrery::real::mpi {

/// The bodies' total energy at the start, summed over the ranks by the run's reduction. Every rank
/// calls it, and rank 0 gets the answer.
double initial_energy(const scenarios::Run& run);

}  // namespace orrery::real::mpi
