#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// For each parameter, the most time that one resource spends on its cost in the first `steps`
/// steps. For the network's efficiencies it is their time on the busiest link. No run is shorter
/// than any of these, so they show the bottlenecks that the critical path hides.
std::vector<double> loads_until(long steps, const Schedule& schedule, const Execution& execution);

/// Even the busiest link has so little to do, beside the busiest resource, that no sharing of links
/// could change the time.
bool links_are_nearly_idle(const Schedule& schedule);

}  // namespace orrery::model
