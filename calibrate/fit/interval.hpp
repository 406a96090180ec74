#pragma once

#include "calibrate/fit/draws.hpp"
#include "calibrate/fit/estimate.hpp"
#include "calibrate/fit/residuals.hpp"

namespace orrery::calibrate {

/// The time of one run: its median, and the ends of its 90% interval.
struct Interval {
  double low_seconds = 0;
  double seconds = 0;
  double high_seconds = 0;
  /// The model's time was clearly below the hardware's lower bound, and was raised to it.
  bool was_raised = false;
};

/// Combines the draws of the costs, the residual, the noise and the structural error. The result is
/// never below the hardware's lower bound.
Interval interval_of(const Model& model, Draws& draws, const Evidence& evidence,
                     const model::Outcome& outcome, const Sample& cost_draws);

/// One of two predictions that are compared.
struct Side {
  const Evidence& evidence;
  const model::Outcome& outcome;
  std::span<const float> cost_draws;
  double seconds;
};

/// The correlation, from 0 to 1, between the two sides' errors of each kind.
struct Correlations {
  double residual = 0;
  double device = 0;
  double computing = 0;
  double other = 0;
};

/// The second side's typical time over the first's. Both are drawn as in interval_of, with the same
/// costs and without the noise of a single run.
Estimate ratio_of(const Model& model, Draws& draws, const Side& first, const Side& second,
                  const Correlations& correlations);

/// The standard deviation of log time due to mechanisms that the model lacks and that no measured
/// run could have shown.
double structural_sd(const Model& model, const Evidence& evidence, const model::Outcome& outcome);

}  // namespace orrery::calibrate
