// The ring N-body's messages and kernel times as a plain MPI program, for smpirun.
// Arguments: steps, bytes of a block, seconds of a block's forces. Prints the simulated seconds.

#include <mpi.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

void check(int code) {
  if (code != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  check(MPI_Init(&argc, &argv));
  const int steps = std::atoi(argv[1]);
  const int bytes = std::atoi(argv[2]);
  const double block_seconds = std::atof(argv[3]);
  int rank = 0;
  int ranks = 0;
  check(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
  check(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
  // SMPI copies nothing between shared buffers.
  void* buffer = SMPI_SHARED_MALLOC(bytes);
  for (int step = 0; step < steps; ++step) {
    for (int round = 1; round < ranks; ++round) {
      std::array<MPI_Request, 2> requests{};
      check(MPI_Irecv(buffer, bytes, MPI_BYTE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                      &requests[0]));
      check(
          MPI_Isend(buffer, bytes, MPI_BYTE, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &requests[1]));
      smpi_execute(block_seconds);
      check(MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE));
    }
    smpi_execute(block_seconds);
  }
  if (rank == 0) std::printf("%.9f\n", MPI_Wtime());
  SMPI_SHARED_FREE(buffer);
  return MPI_Finalize();
}
