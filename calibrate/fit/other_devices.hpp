#pragma once

#include "calibrate/fit/limits.hpp"

namespace orrery::calibrate {

/// Assumed: the standard deviation across devices of the log of a kernel's share of peak.
inline constexpr double other_device_log_sd = 0.3;

/// How far the devices that a run computes on are from those that the model was measured on.
Crossing other_devices(const model::Model& model, const scenarios::Run& run,
                       const platforms::Platform& platform);

}  // namespace orrery::calibrate
