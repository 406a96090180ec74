#pragma once

#include "calibrate/fit/observations.hpp"
#include "model/network/network.hpp"

// What a fit does for the computing phases of described applications.

namespace orrery::calibrate {

/// A data sheet says more about how a program's phases compare than about its speed. So all their
/// priors are moved by one factor, until the run that computes most takes as long as it did.
void scale_phase_priors(const std::vector<Observation>& observations, model::Network& network,
                        model::CostModel& costs);

/// For each application and device, the phases whose sum the fit knows far better than each.
std::vector<model::PhaseSum> find_phase_sums(const model::Model& model, model::Network& network);

}  // namespace orrery::calibrate
