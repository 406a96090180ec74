#pragma once

#include "real/mpp/proxy/head.hpp"
#include "scenarios/result.hpp"

// Each sets up, warms up, times and checks one request, and fills the head's result.

namespace orrery::real::mpp {

Event drive_graphs(Head& head, const scenarios::Request& request);
Event drive_nbody(Head& head, const scenarios::Request& request);

}  // namespace orrery::real::mpp
