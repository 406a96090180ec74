#pragma once

#include "scenarios/result.hpp"

namespace orrery::real::mpp {

/// Sets up, warms up, times and checks the request's TaskFlow on OpenMP devices.
scenarios::Result offload(const scenarios::Request& request);

}  // namespace orrery::real::mpp
