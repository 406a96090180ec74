#pragma once

#include "model/replay/replay.hpp"
#include "questions/predict.hpp"

namespace orrery::model {

/// The slowdown that a program is said to tolerate.
inline constexpr double tolerated_slowdown = 0.05;

struct ReplayPrediction {
  Prediction prediction;
  std::vector<RankTime> ranks;
  std::vector<SiteTime> sites;
};

/// How much the latency or bandwidth of all links can worsen before the run is slower by
/// `tolerated_slowdown`.
struct Tolerance {
  /// The platform's present value, on the route from the job's first node to its last.
  double present = 0;
  /// The factor on that value. Empty if no factor up to a million slows the run down enough.
  std::optional<double> factor{};
  /// Every factor that was tried, with its time.
  std::vector<std::pair<double, double>> trials{};
};

struct Tolerances {
  /// Their present values are in seconds, and in bytes a second.
  Tolerance latency;
  Tolerance bandwidth;
};

/// The questions about one recording on one platform. All arguments must outlive it.
class ReplayQuestions {
 public:
  /// Throws InputError if the recording cannot complete.
  ReplayQuestions(const Model& model, const platforms::Platform& platform, const Replay& replay);

  ReplayPrediction predict() const;

  /// Empty for a run on one node.
  std::optional<Tolerances> tolerances(const Prediction& prediction) const;

  /// The run's time with one of the platform's settings multiplied by `factor`.
  double seconds_with(std::string_view key, double factor) const;

 private:
  ReplayOutcome simulate_on(const platforms::Platform& platform, bool with_timeline) const;

  const Model& model_;
  platforms::Platform platform_;
  bool was_grown_;
  const Replay& replay_;
  recording::Matching matching_;
};

}  // namespace orrery::model
