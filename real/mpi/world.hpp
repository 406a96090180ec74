#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "real/cpu_meter.hpp"
#include "real/program.hpp"
#include "real/trace.hpp"

// What every program that uses MPI needs, whatever its runtime.

namespace orrery::real::mpi {

/// Throws with the library's message unless `code` is MPI_SUCCESS.
void check(int code);

/// MPI counts in int. Throws InputError for a larger message.
int to_count(long count);

int rank_in(MPI_Comm communicator);
int size_of(MPI_Comm communicator);

/// Requests that are freed with the object, if they are persistent.
class Requests {
 public:
  Requests() = default;
  ~Requests();
  Requests(Requests&&) = default;
  Requests& operator=(Requests&&) = delete;

  void wait_for_all();
  bool have_all_ended();

  std::vector<MPI_Request> handles;
};

/// A communicator that is freed with the object.
class Communicator {
 public:
  /// Collective over the whole job, like MPI_Comm_split with `colour` and with `place` as the key.
  Communicator(int colour, int place);
  ~Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;

  MPI_Comm get() const { return handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_WORLD;
};

/// Calls run_program between MPI_Init and MPI_Finalize. A failure on one rank is reported, and
/// aborts them all.
int run_mpi_program(int argc, char** argv, int thread_level, const Measure& measure);

/// Throws InputError unless the job has this many ranks.
void require_ranks(long ranks);

/// Such as "Open MPI v4.1.4".
std::string library_version();

/// Combines the ranks' results on `root`: the longest times, the phases' means, the sums of the
/// counts and joules, and all spans and workers. Other fields stay the root's own. Returns nullopt
/// on the other ranks.
std::optional<Result> combined(Result own, MPI_Comm communicator, int root = 0);

/// The job's lost_cpu_share, on `root`.
std::optional<double> combined(const CpuUse& own, MPI_Comm communicator, int root = 0);

/// Gathers every rank's bytes on rank 0, in rank order. The other ranks get none.
std::vector<std::byte> gathered(const std::vector<std::byte>& own);

}  // namespace orrery::real::mpi
