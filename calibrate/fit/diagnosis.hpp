#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"

namespace orrery::calibrate {

/// Where a model does not fit its own runs: those that beat the hardware, that fall into two
/// populations, or that it misses. Each warning names the runs and the likely cause.
std::vector<std::string> misfit_warnings(const model::Model& model);

}  // namespace orrery::calibrate
