#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// For each parameter, the most time that one resource spends on its cost in the first `steps`
/// steps. For the network's efficiencies it is their time on the busiest link. No run is shorter
/// than any of these, so they show the bottlenecks that the critical path hides.
std::vector<double> loads_until(long steps, const Schedule& schedule, const Execution& execution);

}  // namespace orrery::model
