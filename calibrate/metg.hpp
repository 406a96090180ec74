#pragma once

#include <optional>
#include <span>
#include <vector>

#include "scenarios/table/run_table.hpp"

namespace orrery::calibrate {

struct GranularityPoint {
  long iterations = 0;
  /// Time x workers / tasks.
  double task_seconds = 0;
  /// Kernel throughput of a worker, over the best that any run of this kernel and origin reached.
  double efficiency = 0;
};

/// Runs of one graph and layout that differ in their kernel's iterations.
struct EfficiencyCurve {
  /// The one with the most iterations.
  scenarios::Run run;
  scenarios::Origin origin;
  /// By ascending iterations.
  std::vector<GranularityPoint> points;
};

/// From the graph rows that have iterations and a time: the median of measured ones, or predicted.
std::vector<EfficiencyCurve> efficiency_curves(std::span<const scenarios::Row> rows);

/// Task Bench's minimum effective task granularity.
struct Metg {
  double seconds = 0;
  /// The curve never falls below the threshold, so the true value is smaller.
  bool is_upper_bound = false;
};

/// Nothing if the curve never reaches the threshold.
std::optional<Metg> metg_of(const EfficiencyCurve& curve, double threshold);

}  // namespace orrery::calibrate
