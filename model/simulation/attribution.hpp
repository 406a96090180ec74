#pragma once

#include "model/schedule/critical_path.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::model {

/// Splits the time of a whole run's critical path by cause and by parameter. `devices` is the
/// number of devices that shared its kernels. The method and the timeline stay empty.
Outcome attribute(const CriticalPath& path, const Parameters& parameters, long devices,
                  bool with_idle_parameters);

/// Splits each of the application's phases in the same way, from the mean rank's path in it.
std::vector<PhaseOutcome> attribute_phases(const std::vector<CriticalPath>& paths,
                                           const scenarios::Run& run, const Parameters& parameters);

}  // namespace orrery::model
