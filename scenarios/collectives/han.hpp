#pragma once

#include "scenarios/collectives/algorithms.hpp"

namespace orrery::scenarios {

/// Open MPI 5's hierarchical collectives with their default settings (ompi/mca/coll/han).
Plan plan_by_han(const CollectiveCall& call);

}  // namespace orrery::scenarios
