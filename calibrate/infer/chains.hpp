#pragma once

#include <functional>

#include "calibrate/infer/actions.hpp"
#include "scenarios/recording/matching.hpp"

// The longest chains through a recording, where only one thing takes time. They hold whatever makes
// ranks wait for each other, be it uneven work, ranks with different roles, or a pipeline.

namespace orrery::calibrate::infer {

/// When each rank's events start if only computing takes time.
std::vector<std::vector<double>> ideal_starts(const Recording& recording,
                                              const recording::Matching& matching);

/// Each is the length of a longest chain of its own.
struct Chains {
  /// Messages that can only follow each other.
  double rounds = 0;
  /// What must pass through ranks' links one after the other.
  double messages = 0;
  double bytes = 0;
};

inline constexpr std::array chain_lengths{&Chains::rounds, &Chains::messages, &Chains::bytes};

/// Only the sends and collectives that `counts` accepts, by rank and event, take any time.
Chains chains_of(const Recording& recording, const recording::Matching& matching,
                 const std::function<bool(long, std::int32_t)>& counts);

}  // namespace orrery::calibrate::infer
