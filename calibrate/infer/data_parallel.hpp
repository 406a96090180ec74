#pragma once

#include "calibrate/infer/flat.hpp"

namespace orrery::calibrate::infer {

/// A job whose ranks do the same work, and only sum their results with each other.
class DataParallelJob {
 public:
  /// Throws InputError with the reason why a recording is of no such job.
  explicit DataParallelJob(const recording::Recording& recording);

  /// What that many ranks would do, if each of them repeated the mean of the usual steps.
  recording::Recording on(long ranks) const;

  std::vector<std::string> caveats() const;

 private:
  void require_like_ranks() const;
  void average(const Flights& flights);

  const recording::Recording& recording_;
  recording::Loop loop_;
  const recording::RecordedRank* own_ = nullptr;
  /// Those before the loop, and those of a step from the start of its first.
  std::vector<Flight> start_up_;
  std::vector<Flight> step_;
  double step_seconds_ = 0;
  double start_up_seconds_ = 0;
  /// The share of the later steps' bytes that is in calls which the usual step lacks.
  double unusual_share_ = 0;
};

}  // namespace orrery::calibrate::infer
