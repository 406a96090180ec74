#pragma once

#include <memory>

#include "emulate/testbed.hpp"
#include "real/device.hpp"

namespace orrery::model::emulate {

/// SimGrid's clock may stop this far short of the time that was waited for.
inline constexpr double mark_tolerance_seconds = 1e-9;

/// A device that computes nothing, and takes the time that the testbed gives.
std::unique_ptr<real::Device> make_simulated_device(const Unit& unit);

}  // namespace orrery::model::emulate
