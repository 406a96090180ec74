#pragma once

#include "calibrate/infer/draft.hpp"
#include "calibrate/infer/infer.hpp"
#include "scenarios/described/application.hpp"

// Sets a description against a recording.

namespace orrery::calibrate::infer {

/// A draft as an application in use, and its run at the size of a recording.
class DescribedRun {
 public:
  /// An empty grid leaves the default one. The run's iterations count only if it was fitted.
  DescribedRun(const Draft& draft, const SteppedRun& recorded, const std::string& grid,
               bool was_fitted);

  StepAmounts amounts() const;

  const scenarios::Run& run() const { return run_; }

 private:
  scenarios::Described application_;
  scenarios::Run run_;
};

/// A recording's replays on a fast and on a slow network.
class Replays {
 public:
  explicit Replays(const Recording& recording);

  /// The described time over the replayed one, less 1, on the network where they differ more.
  double error_of(const DescribedRun& described) const;

 private:
  std::vector<double> seconds_;
};

}  // namespace orrery::calibrate::infer
