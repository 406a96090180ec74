#pragma once

#include "calibrate/fit/observations.hpp"
#include "model/network/network.hpp"

// The extra fitting steps for the computing phases of application files.

namespace orrery::calibrate {

/// A data sheet predicts the ratios of a program's phases better than their absolute speed. So this
/// scales all their priors by one factor, to match the measured run with the most work per rank.
void scale_phase_priors(const std::vector<Observation>& observations, model::Network& network,
                        model::CostModel& costs);

/// For each application and device, finds the phases whose sum is far better constrained than each
/// one alone.
std::vector<model::PhaseSum> find_phase_sums(const model::Model& model, model::Network& network);

}  // namespace orrery::calibrate
