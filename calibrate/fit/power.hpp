#pragma once

#include "model/model.hpp"

namespace orrery::calibrate {

/// Fits a GPU's idle watts, and its busy watts under each metered kernel, by Bayesian linear
/// regression on the share of each run that the GPU was busy. Empty if no run was metered.
model::Parameters fit_power(const model::Model& model);

}  // namespace orrery::calibrate
