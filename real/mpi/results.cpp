#include "real/mpi/results.hpp"

#include "real/mpi/world.hpp"

namespace orrery::real::mpi {

std::optional<double> check_results(Contents& contents, const scenarios::Form& form,
                                    const std::function<Bytes(scenarios::Handle)>& own_value) {
  constexpr int tag = 2;
  const int rank = rank_in(MPI_COMM_WORLD);
  for (const Handle handle : contents.results_at_home()) {
    if (form.owner(handle) == rank) contents.check_at_home(handle, own_value(handle));
  }
  for (const Handle handle : contents.results()) {
    const auto owner = static_cast<int>(form.owner(handle));
    if (rank != owner && rank != 0) continue;
    Bytes value = rank == owner ? own_value(handle) : Bytes(form.bytes(handle));
    if (rank != 0) {
      // Synchronous, so that rank 0 is not flooded.
      check(MPI_Ssend(value.data(), to_count(std::ssize(value)), MPI_BYTE, 0, tag, MPI_COMM_WORLD));
      continue;
    }
    if (owner != 0)
      check(MPI_Recv(value.data(), to_count(std::ssize(value)), MPI_BYTE, owner, tag,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    contents.take(handle, std::move(value));
  }
  return rank == 0 ? contents.check() : std::nullopt;
}

}  // namespace orrery::real::mpi
