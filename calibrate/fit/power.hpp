#pragma once

#include "model/model.hpp"

namespace orrery::calibrate {

/// A GPU's idle watts, and its busy watts under each kernel that was metered, by Bayesian linear
/// regression on the observations' busy shares. Empty if none was.
model::Parameters fit_power(const model::Model& model);

}  // namespace orrery::calibrate
