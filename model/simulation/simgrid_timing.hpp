#pragma once

#include "model/simulation/trials.hpp"

namespace orrery::model {

/// Has SimGrid time the checked trial, or else one of the `smaller` foldings, which are in order of
/// size. The trial keeps the time of fair sharing if SimGrid would take too long for any of them.
void time_on_simgrid(Trials& trials, Trial& checked,
                     const std::function<std::vector<Folding>()>& smaller);

}  // namespace orrery::model
