#pragma once

#include "emulate/ranks/machine.hpp"
#include "real/mpi/world.hpp"

namespace orrery::model::emulate {

/// The body of main() for a rank whose runtime leaves MPI_Init and MPI_Finalize to the program.
inline int rank_main(const real::Measure& measure) try {
  real::mpi::check(MPI_Init(nullptr, nullptr));
  become_rank(real::mpi::rank_in(MPI_COMM_WORLD));
  if (const auto result = measure(own_request())) {
    testbed().report(result->seconds, result->counts);
  }
  real::mpi::check(MPI_Finalize());
  return 0;
} catch (const std::exception& error) {
  testbed().fail(error);
  return 1;
}

}  // namespace orrery::model::emulate
