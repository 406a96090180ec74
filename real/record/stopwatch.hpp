#pragma once

#include <pthread.h>

#include "scenarios/recording/format.hpp"

namespace orrery::recorder {

/// Splits a rank's time into computing and MPI, by both the wall clock and the thread's CPU clock.
/// Only the reader of all ranks' files can tell which clock to trust.
class Stopwatch {
 public:
  enum class Outcome : std::uint8_t { done, empty_poll, unmodelled };

  Stopwatch();

  /// Call this at the start of an MPI call.
  void enter(bool polls);

  /// Call this at its end. Returns the call's nanoseconds, plus any spinning since the last poll.
  std::int64_t leave(Outcome outcome);

  /// Returns the times from the previous take() to the start of the current call.
  recording::Interval take();

 private:
  struct Reading {
    std::int64_t wall_nanoseconds = 0;
    std::int64_t thread_nanoseconds = 0;
    pthread_t thread{};
  };

  /// Takes a reading, and returns the time since the last. `wall_first` orders the two clocks so
  /// that reading the slow CPU clock counts as time in MPI.
  Reading lap(bool wall_first);

  Reading last_;
  /// What the readings themselves add to each stretch of computing.
  Reading overhead_;
  recording::Interval pending_;
  std::int64_t spinning_nanoseconds_ = 0;
  bool follows_empty_poll_ = false;
};

}  // namespace orrery::recorder
