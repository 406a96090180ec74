#pragma once

#include <functional>

#include "calibrate/fit/observations.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

/// Gives the fidelity for an observation's index. It must ask for fair sharing.
using FidelityOf = std::function<model::Fidelity(std::size_t)>;

/// Simulates the observations in parallel threads.
std::vector<model::Outcome> simulate_observations(const std::vector<Observation>& observations,
                                                  const model::CostModel& costs,
                                                  model::Network& network,
                                                  const FidelityOf& fidelity_of);

inline std::vector<model::Outcome> simulate_observations(
    const std::vector<Observation>& observations, const model::CostModel& costs,
    model::Network& network, const model::Fidelity& fidelity) {
  return simulate_observations(observations, costs, network, [&](std::size_t) { return fidelity; });
}

}  // namespace orrery::calibrate
