#pragma once

#include "model/schedule/critical_path.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::model {

/// Splits the time of a whole run's critical path by cause and by parameter. `devices` shared its
/// kernels. The method and the timeline stay empty.
Outcome attribute(CriticalPath path, const Parameters& parameters, long devices,
                  bool with_idle_parameters);

}  // namespace orrery::model
