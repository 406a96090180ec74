#include "real/mpi/node.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "real/mpi/world.hpp"
#include "support/cpus.hpp"
#include "support/progress.hpp"

namespace orrery::real::mpi {
namespace {

/// The first rank that has the same host name and the same running Linux kernel as this one.
int first_rank_of_host() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  check(MPI_Get_processor_name(name.data(), &length));
  const std::uint64_t own = std::hash<std::string>()(kernel_identity() + name.data());
  std::vector<std::uint64_t> all(size_of(MPI_COMM_WORLD));
  check(MPI_Allgather(&own, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD));
  return static_cast<int>(std::ranges::find(all, own) - all.begin());
}

}  // namespace

NodeCommunicator::NodeCommunicator() {
  check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &handle_));
  int most_ranks = size_of(handle_);
  check(MPI_Allreduce(MPI_IN_PLACE, &most_ranks, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
  if (most_ranks > 1) return;
  // An MPICH that leaves shared memory to UCX says that every rank is alone on its node.
  check(MPI_Comm_free(&handle_));
  check(MPI_Comm_split(MPI_COMM_WORLD, first_rank_of_host(), 0, &handle_));
}

NodeCommunicator::~NodeCommunicator() {
  // After a failure the other ranks may never come, and the job is about to end.
  if (std::uncaught_exceptions() > 0) return;
  if (MPI_Comm_free(&handle_) != MPI_SUCCESS) warn("cannot free an MPI communicator");
}

}  // namespace orrery::real::mpi
