#pragma once

#include "model/schedule/execute.hpp"

namespace orrery::model {

/// Each parameter's load: the most time that one resource spends on its cost in the weighted steps,
/// or for a network efficiency its time on the busiest link. Loads are lower bounds on the run's
/// time, so they show the bottlenecks that the critical path hides.
std::vector<double> loads_of(std::span<const double> weights, const Schedule& schedule,
                             const Execution& execution);

/// How long SimGrid may take to time a run, unless it is asked for.
inline constexpr double most_simgrid_seconds = 0.12;

/// About how long SimGrid would take. It solves for all connected flows whenever one starts or
/// ends.
double simgrid_seconds(const Schedule& schedule, const Execution& execution);

}  // namespace orrery::model
