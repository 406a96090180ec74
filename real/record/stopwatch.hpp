#pragma once

#include "scenarios/recording/format.hpp"

namespace orrery::recorder {

std::int64_t monotonic_nanoseconds();

/// A stretch of a rank's time.
struct Lap {
  std::int64_t wall_nanoseconds = 0;
  /// The CPU time of the thread that ends the lap, and that of the threads that call no MPI.
  std::int64_t thread_nanoseconds = 0;
  std::int64_t workers_nanoseconds = 0;
};

/// Cuts a rank's time into laps, by the wall clock and by CPU clocks. Only the reader of all ranks'
/// files can tell which to trust.
class Stopwatch {
 public:
  Stopwatch();

  /// The time since the last lap of any thread. While another thread is in MPI, its spinning would
  /// pass for work, so the workers' time is left for a later lap.
  /// A GPU's calls come so often that for them a thread is always taken to have a core of its own.
  Lap lap(bool is_alone_in_mpi, bool is_of_gpu);

  /// Both run to the end of the last lap. The time that reading the clocks takes is in no lap.
  std::int64_t elapsed_nanoseconds() const { return last_nanoseconds_ - first_nanoseconds_; }
  std::int64_t reading_nanoseconds() const { return reading_nanoseconds_; }

  std::int64_t last_nanoseconds() const { return last_nanoseconds_; }

  /// How many threads share the workers' time.
  long workers() const { return workers_; }

 private:
  std::int64_t take_workers_nanoseconds();

  std::int64_t first_nanoseconds_;
  std::int64_t last_nanoseconds_ = first_nanoseconds_;
  std::int64_t reading_nanoseconds_ = 0;
  /// When the process's CPU clock was last read, and how much of it the laps have had.
  std::int64_t process_read_nanoseconds_ = first_nanoseconds_;
  std::int64_t process_taken_nanoseconds_;
  std::int64_t workers_nanoseconds_ = 0;
  std::int64_t next_census_nanoseconds_ = 5'000'000;
  long workers_ = 1;
};

}  // namespace orrery::recorder
