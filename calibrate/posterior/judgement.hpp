#pragma once

#include "calibrate/posterior/prediction.hpp"

namespace orrery::calibrate {

/// Says what a prediction rests on, in its basis and its warnings.
void judge_basis(const Model& model, const scenarios::Run& run, Prediction& prediction);

}  // namespace orrery::calibrate
