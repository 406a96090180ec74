#pragma once

#include <string>
#include <utility>

// What a lowering says of the choices that it made.

namespace orrery::model {

struct AlgorithmInUse {
  std::string collective;
  std::string algorithm;
  /// Who chose it, in words.
  std::string origin;

  auto operator<=>(const AlgorithmInUse&) const = default;
};

/// Beyond the steps and rounds that it was told to fold.
struct Folds {
  /// One node stood for all.
  bool nodes = false;
  /// Of the longest phase of which only some were scheduled: all, and those.
  std::pair<long, long> rounds{};
  /// Of a pipeline, of which three were.
  long segments = 0;
};

}  // namespace orrery::model
