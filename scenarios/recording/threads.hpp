#pragma once

#include "scenarios/recording/recording.hpp"

// What a rank's other threads add to its one sequence of events.

namespace orrery::recording {

/// The CPU time of one rank's threads that call no MPI.
class Workers {
 public:
  /// `position` is that of the event which ends the interval, if events are kept.
  void add(const Aside& aside, double own_computing_seconds, std::optional<std::size_t> position);

  /// Adds the computing that the calling thread's clock has missed.
  void add_to(std::span<Event> events, Totals& totals, Clock clock) const;

 private:
  /// Each is the time of one worker.
  struct Times {
    double outside_seconds = 0;
    double beyond_own_seconds = 0;
    double in_polls_seconds = 0;
    double in_call_seconds = 0;
  };

  Times sum_;
  double own_seconds_ = 0;
  double outside_core_seconds_ = 0;
  double inside_core_seconds_ = 0;
  std::vector<std::pair<std::size_t, Times>> by_event_;
};

/// A call during which other threads' calls ended.
struct OvertakenCall {
  /// Its first event, and the first of those that overtook it.
  std::size_t position = 0;
  std::size_t entered = 0;
};

/// Calls are recorded as they end. This starts each overtaken one where it was entered, and leaves
/// a wait where it ended. The real run passed through that order, so a replay can too.
void start_where_entered(std::vector<Event>& events, std::span<const OvertakenCall> calls);

}  // namespace orrery::recording
