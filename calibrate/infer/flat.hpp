#pragma once

#include "scenarios/recording/loop.hpp"

// An application file has one sequence of phases, and knows no streams. So a rank's host and GPUs
// are seen as one processor, beside which each transfer has a time to start and a time to end.

namespace orrery::calibrate::infer {

/// A send, a receive or a collective, if no transfer took any time.
struct Flight {
  /// Its position among the rank's events, and that of the event which waits for it.
  std::int32_t event = 0;
  std::int32_t waiter = recording::none;
  /// The earliest that it can start, and the latest that it can end without delaying the rank.
  double start_seconds = 0;
  double end_seconds = 0;
};

struct Flights {
  std::vector<Flight> all;
  double rank_seconds = 0;
};

/// Time that one step has to spare is not carried over to the next.
Flights flights_of(const recording::Recording& recording, std::int32_t rank,
                   const recording::RankLoop& loop);

/// A rank without streams that has these flights, with events like those of `recorded`.
recording::RecordedRank rank_with(const Flights& flights, const recording::RecordedRank& recorded);

/// A recording with the same sites and totals, and neither ranks nor streams.
recording::Recording outline_of(const recording::Recording& recording);

void add_rank(recording::Recording& flat, recording::RecordedRank rank);

/// The recording without streams.
recording::Recording flattened(const recording::Recording& recording);

}  // namespace orrery::calibrate::infer
