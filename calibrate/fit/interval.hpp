#pragma once

#include "calibrate/fit/residuals.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

/// What a predicted time is divided and multiplied by to give its 90% interval.
struct IntervalFactors {
  double below = 1;
  double above = 1;
};

IntervalFactors interval_factors(const Model& model, const Evidence& evidence, long nodes,
                                 const model::Outcome& outcome);

/// The error of extrapolating, as a multiple of Model::growth.
double growth_multiple(long nodes, long measured_nodes);

}  // namespace orrery::calibrate
