#pragma once

#include <vector>

#include "real/mpi/parcel.hpp"
#include "real/mpi/world.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::real::mpi {

/// Every rank's block to every other, in place: one collective for each chunk.
class Allgather {
 public:
  /// `blocks` has a parcel for each rank, and their `wire` buffers all lie within one array.
  Allgather(const scenarios::Run& run, const std::vector<Parcel>& blocks);

  void run();
  void count(scenarios::Counts& counts) const;

 private:
  struct Chunk {
    std::vector<int> sizes;
    std::vector<int> offsets;
    Parcel own;
    std::vector<Parcel> others;
  };

  void start(Chunk& chunk, MPI_Request& request);

  scenarios::Mode mode_;
  std::byte* array_;
  std::vector<Chunk> chunks_;
  Requests requests_;
};

}  // namespace orrery::real::mpi
