#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// Each parameter's load: the most time that one resource spends on its cost in the first `steps`
/// steps, or for a network efficiency its time on the busiest link. Loads are lower bounds on the
/// run's time, so they show the bottlenecks that the critical path hides.
std::vector<double> loads_until(long steps, const Schedule& schedule, const Execution& execution);

/// Whether even the busiest link has so little load, compared with the busiest resource, that
/// contention for links cannot change the time.
bool links_are_nearly_idle(const Schedule& schedule);

}  // namespace orrery::model
