#pragma once

#include <pthread.h>

#include "scenarios/recording/format.hpp"

namespace orrery::recorder {

/// Splits a rank's time into computing and MPI, by the wall's clock and the thread's. Only the
/// reader of all ranks' files can tell which of them to believe.
class Stopwatch {
 public:
  enum class Outcome : std::uint8_t { done, empty_poll, unmodelled };

  Stopwatch();

  /// At the start of a call.
  void enter(bool polls);

  /// At its end. Returns the nanoseconds that it took, with a loop of polls that led up to it.
  std::int64_t leave(Outcome outcome);

  /// From the last time that it was taken to the start of the present call.
  recording::Interval take();

 private:
  struct Reading {
    std::int64_t wall_nanoseconds = 0;
    std::int64_t thread_nanoseconds = 0;
    pthread_t thread{};
  };

  /// Since the last reading, which it replaces. `wall_first` keeps the slow clock inside MPI.
  Reading lap(bool wall_first);

  Reading last_;
  /// What the readings themselves add to each stretch of computing.
  Reading overhead_;
  recording::Interval pending_;
  std::int64_t spinning_nanoseconds_ = 0;
  bool follows_empty_poll_ = false;
};

}  // namespace orrery::recorder
