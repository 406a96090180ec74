#include "real/mpi/nbody/energy.hpp"

#include "nbody/sums.hpp"
#include "real/mpi/world.hpp"
#include "real/workloads/nbody/bodies.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

namespace orrery::real::mpi {

double initial_energy(const scenarios::Run& run) {
  const std::vector<double> terms = initial_energies(
      run,
      scenarios::block_of(rank_in(MPI_COMM_WORLD), run.ranks(), run[scenarios::arguments::bodies]));
  if (run[scenarios::arguments::reduction] == scenarios::Reduction::reproducible) {
    nbody::ExactSum own(terms);
    nbody::ExactSum total;
    check(MPI_Reduce(own.digits().data(), total.digits().data(), to_count(std::ssize(own.digits())),
                     MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD));
    return total.value();
  }
  if (run[scenarios::arguments::reduction] == scenarios::Reduction::tree) {
    const double own = nbody::tree_sum(terms);
    double total = 0;
    check(MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD));
    return total;
  }
  const double own = nbody::naive_sum(terms);
  std::vector<double> of_ranks(run.ranks());
  check(MPI_Gather(&own, 1, MPI_DOUBLE, of_ranks.data(), 1, MPI_DOUBLE, 0, MPI_COMM_WORLD));
  return nbody::naive_sum(of_ranks);
}

}  // namespace orrery::real::mpi
