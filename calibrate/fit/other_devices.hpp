#pragma once

#include "calibrate/fit/limits.hpp"

namespace orrery::calibrate {

/// How far the devices that a run computes on are from those that the model was measured on.
Crossing other_devices(const model::Model& model, const scenarios::Run& run,
                       const platforms::Platform& platform);

}  // namespace orrery::calibrate
