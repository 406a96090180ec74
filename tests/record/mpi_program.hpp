#pragma once

#include <mpi.h>

#include <cstdlib>
#include <utility>

// What the recorded test programs share. They link nothing of Orrery, as a user's would not.

namespace orrery::testing {

inline void check(int code) {
  if (code != MPI_SUCCESS) std::abort();
}

struct World {
  explicit World(int threads = MPI_THREAD_SERIALIZED) {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, threads, &provided));
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    check(MPI_Comm_size(MPI_COMM_WORLD, &size));
  }
  ~World() { check(MPI_Finalize()); }
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  int rank = 0;
  int size = 1;
};

class Communicator {
 public:
  Communicator() = default;
  Communicator(Communicator&& other) noexcept
      : handle_(std::exchange(other.handle_, MPI_COMM_NULL)) {}
  ~Communicator() {
    if (handle_ != MPI_COMM_NULL) check(MPI_Comm_free(&handle_));
  }

  MPI_Comm operator*() const { return handle_; }
  MPI_Comm* target() { return &handle_; }

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
};

}  // namespace orrery::testing
