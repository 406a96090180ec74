#pragma once

#include "real/mpp/proxy/head.hpp"
#include "scenarios/result.hpp"

namespace orrery::real::mpp {

/// Sets up, warms up, times and checks the request's TaskFlow, and fills the head's result.
Event interpret(Head& head, const scenarios::Request& request);

}  // namespace orrery::real::mpp
