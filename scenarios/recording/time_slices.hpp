#pragma once

#include <span>

#include "scenarios/recording/format.hpp"

namespace orrery::recording {

/// Ranks that share a GPU take turns on it, and their kernels' times include the others' turns.
class TimeSlices {
 public:
  /// A GPU of one rank, whose times stand as they are.
  TimeSlices() = default;

  /// Takes each rank's work on the GPU.
  explicit TimeSlices(std::span<const std::vector<GpuWork>> by_rank);

  /// The part of a kernel's time that was its own, if the ranks had equal turns.
  double own_seconds(std::int64_t from_nanoseconds, std::int64_t to_nanoseconds) const;

  /// The part of a wait in which no kernel ran.
  double idle_seconds(std::int64_t from_nanoseconds, std::int64_t to_nanoseconds) const;

 private:
  /// From this time on, so many ranks have a kernel running. The sums are those up to it.
  struct Change {
    std::int64_t nanoseconds = 0;
    long ranks = 0;
    double own_seconds = 0;
    double idle_seconds = 0;

    Change advanced_to(std::int64_t later_nanoseconds) const;
  };

  Change at(std::int64_t nanoseconds) const;

  std::vector<Change> changes_{Change()};
};

}  // namespace orrery::recording
