#pragma once

#include <span>
#include <vector>

#include "model/simulation/simulate.hpp"

namespace orrery::model {

/// Simulates runs in parallel child processes, and returns their outcomes in order. A run that
/// needs more nodes than the platform has gets one grown to its own size, so that no answer
/// depends on what else was asked.
std::vector<Outcome> simulate_all(const CostModel& model, const platforms::Platform& platform,
                                  std::span<const scenarios::Run> runs, const Fidelity& fidelity);

}  // namespace orrery::model
