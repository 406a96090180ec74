#pragma once

#include "calibrate/fit/observations.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

/// Each observation's run once; on all cores unless SimGrid may be needed, which takes one thread.
std::vector<model::Outcome> simulate_observations(const std::vector<Observation>& observations,
                                                  const model::CostModel& costs,
                                                  model::Network& network,
                                                  const model::Fidelity& fidelity);

}  // namespace orrery::calibrate
