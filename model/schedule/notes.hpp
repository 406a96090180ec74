#pragma once

#include <string>
#include <utility>

// What a lowering reports about the choices that it made.

namespace orrery::model {

struct AlgorithmInUse {
  std::string collective;
  std::string algorithm;
  /// How the algorithm was chosen, in words.
  std::string origin;

  auto operator<=>(const AlgorithmInUse&) const = default;
};

/// What a lowering folded itself, beyond the steps and rounds that it was told to fold.
struct Folds {
  /// Whether one node represented all.
  bool nodes = false;
  /// For the longest phase whose rounds were sampled: its rounds, and how many were scheduled.
  std::pair<long, long> rounds{};
  /// The number of segments in a pipeline, of which three were scheduled.
  long segments = 0;

  bool operator==(const Folds&) const = default;
};

}  // namespace orrery::model
