// Calls of collectives as a plain MPI program, for Open MPI's monitoring and for smpirun.
// Arguments: each call's workload and bytes. Each rank prints the time at which it was done.

#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

int call(std::string_view name, int bytes, int ranks) {
  std::vector<char> input(static_cast<std::size_t>(bytes) * ranks);
  std::vector<char> result = input;
  void* from = input.data();
  void* to = result.data();
  const int floats = bytes / static_cast<int>(sizeof(float));
  if (name == "barrier") return MPI_Barrier(MPI_COMM_WORLD);
  if (name == "bcast") return MPI_Bcast(from, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (name == "reduce") return MPI_Reduce(from, to, floats, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (name == "allreduce")
    return MPI_Allreduce(from, to, floats, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  if (name == "allgather")
    return MPI_Allgather(from, bytes, MPI_BYTE, to, bytes, MPI_BYTE, MPI_COMM_WORLD);
  if (name == "alltoall")
    return MPI_Alltoall(from, bytes, MPI_BYTE, to, bytes, MPI_BYTE, MPI_COMM_WORLD);
  const std::vector counts(ranks, floats / ranks);
  return MPI_Reduce_scatter(from, to, counts.data(), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

void check(int code) {
  if (code != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace

int main(int argc, char** argv) {
  check(MPI_Init(&argc, &argv));
  int ranks = 0;
  check(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
  for (int word = 1; word + 1 < argc; word += 2)
    check(call(argv[word], std::atoi(argv[word + 1]), ranks));
  std::printf("%.12f\n", MPI_Wtime());
  return MPI_Finalize();
}
