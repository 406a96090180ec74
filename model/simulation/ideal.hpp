#pragma once

#include "model/simulation/simulate.hpp"

namespace orrery::model {

/// The outcome of a run of which only timings are known: its workers divide its work without loss.
/// It needs no platform.
Outcome simulate_ideal(const CostModel& model, const scenarios::Run& run);

}  // namespace orrery::model
