#pragma once

#include "calibrate/fit/draws.hpp"
#include "calibrate/fit/residuals.hpp"

namespace orrery::calibrate {

/// The time of one run: its median, and the ends of its 90% interval.
struct Interval {
  double low_seconds = 0;
  double seconds = 0;
  double high_seconds = 0;
  /// The model gave clearly less than the hardware allows, and was overruled.
  bool was_raised = false;
};

/// From the draws of the costs, the residual, the noise and the structural error, none of which may
/// beat the hardware.
Interval interval_of(const Model& model, Draws& draws, const Evidence& evidence,
                     const model::Outcome& outcome);

/// Of log time, from mechanisms that the model lacks and that no measured run could have shown.
double structural_sd(const Model& model, const Evidence& evidence, const model::Outcome& outcome);

}  // namespace orrery::calibrate
