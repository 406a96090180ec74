#pragma once

#include <map>
#include <optional>

#include "real/record/stopwatch.hpp"
#include "scenarios/recording/writer.hpp"

namespace orrery::recorder {

/// What the time of a call that is not modelled is reported as.
struct Unmodelled {
  recording::Tally::Kind kind;
  const char* function;
};

/// Books every lap of a rank's time as computing, as a modelled call, as unmodelled time, or as the
/// recorder's own.
class Ledger {
 public:
  /// The times of a call that is in progress.
  struct Entry {
    /// The time since the previous recorded call, until a Call takes it.
    recording::Interval before;
    /// The time in the real function, and any spinning since the last poll.
    Lap inside;
    /// By the monotonic clock.
    std::int64_t entered_nanoseconds = 0;
    std::int64_t returned_nanoseconds = 0;
    bool is_of_gpu = false;
  };

  enum class Outcome : std::uint8_t { modelled, empty_poll, local };

  /// Call these at the start of an MPI call, when its real function has returned, and at its end.
  Entry enter(bool polls, bool is_of_gpu);
  void note_return(Entry& entry);
  void leave(const Entry& entry, Outcome outcome, const char* function);

  /// Books the entry's time inside as unmodelled, ahead of any Call that it goes on to record.
  void keep(Entry& entry, const Unmodelled& as);

  /// Books a part of the time inside as the recorder's own.
  void discount(Entry& entry, std::int64_t nanoseconds);

  void write_tallies(recording::RankWriter& writer);

 private:
  void count(recording::Tally::Kind kind, const char* function, std::int64_t nanoseconds);
  Lap lap(bool is_of_gpu) { return stopwatch_.lap(threads_inside_ == 1, is_of_gpu); }

  Stopwatch stopwatch_;
  recording::Interval pending_;
  std::int64_t own_nanoseconds_ = 0;
  long threads_inside_ = 0;
  bool follows_empty_poll_ = false;
  std::map<std::pair<recording::Tally::Kind, const char*>, recording::Tally> tallies_;
};

}  // namespace orrery::recorder
