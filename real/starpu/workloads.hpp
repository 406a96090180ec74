#pragma once

#include "real/starpu/session.hpp"
#include "real/workloads/bodies.hpp"

// Each sets up, warms up and times the session's request, and fills this rank's result.

namespace orrery::real::starpu {

void run_graphs(Session& session);

/// Returns this rank's bodies as the last step left them; none if simulated.
HostBodies run_nbody(Session& session);

}  // namespace orrery::real::starpu
