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

/// A run's time in its start-up, and in its steps.
using PartSeconds = std::array<double, 2>;

/// A recording's replays on a fast and on a slow network.
class Replays {
 public:
  explicit Replays(const Recording& recording);

  /// The described time over the replayed one, less 1, on the network where they differ more.
  double error_of(const DescribedRun& described) const;

  /// Sets the loads of a draft whose largest run is this recording, so that the slow network delays
  /// it as much. The chains know neither what computing hides, nor which routes collide. Returns
  /// the error that is left.
  double set_loads(Draft& draft) const;

 private:
  double error_of(const PartSeconds& fast, const PartSeconds& slow) const;

  PartSeconds fast_;
  PartSeconds slow_;
};

}  // namespace orrery::calibrate::infer
