#pragma once

#include "model/schedule/execute.hpp"
#include "support/timeline.hpp"

namespace orrery::model {

/// A timeline of only the first lanes of each kind, which is as much as a viewer can show.
Timeline timeline_of(const Schedule& schedule, const Execution& execution);

}  // namespace orrery::model
