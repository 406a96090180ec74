#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/basis.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::calibrate {

struct GranularityPoint {
  long iterations = 0;
  /// Time x workers / tasks.
  double task_seconds = 0;
  /// Kernel throughput of a worker, over the best that any run of this kernel and origin reached.
  double efficiency = 0;
  /// Set only for a predicted point.
  std::optional<model::Basis> basis{};
};

/// Runs of one graph and layout that differ in their kernel's iterations.
struct EfficiencyCurve {
  /// The run with the most iterations.
  scenarios::Run run;
  scenarios::Origin origin;
  /// By ascending iterations.
  std::vector<GranularityPoint> points;
  /// The platform that it was predicted for, when several are compared.
  std::string alternative{};
  /// The curve with every time at the low, or the high, end of its interval; empty without one.
  /// Both are scaled to the same best efficiency, so that uncertainty in the kernel's speed
  /// cancels.
  std::vector<GranularityPoint> low_points{};
  std::vector<GranularityPoint> high_points{};

  /// The lowest and the highest efficiency of a point on the three curves.
  std::optional<std::pair<double, double>> efficiency_bounds(std::size_t point) const;

  /// The worst basis among its points.
  std::optional<model::Basis> basis() const;
};

/// Builds curves from the task-graph rows with iterations and a time: a median, or a prediction.
std::vector<EfficiencyCurve> efficiency_curves(std::span<const scenarios::Row> rows);

/// Task Bench's minimum effective task granularity.
struct Metg {
  double seconds = 0;
  /// The curve never falls below the threshold, so the true value is smaller.
  bool is_upper_bound = false;
  /// From the curves at the ends of the intervals, if they reach the threshold.
  std::optional<double> low_seconds{};
  std::optional<double> high_seconds{};
};

/// Nothing if the curve never reaches the threshold.
std::optional<Metg> metg_of(const EfficiencyCurve& curve, double threshold);

}  // namespace orrery::calibrate
