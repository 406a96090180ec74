#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"

namespace orrery::calibrate {

/// Warns of fitted runs that beat the hardware limits, whose repetitions form two populations, or
/// that the model misses. Each warning names the runs and the likely cause.
std::vector<std::string> misfit_warnings(const model::Model& model);

}  // namespace orrery::calibrate
