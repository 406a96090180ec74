#pragma once

#include <vector>

#include "calibrate/fit/observations.hpp"

// How much each observation counts in a fit.

namespace orrery::calibrate {

std::vector<double> weights_of(const std::vector<Observation>& observations,
                               const model::CostModel& costs);

/// A sample with enough runs of each workload, runtime and device to start a search with.
std::vector<Observation> sample_of(const std::vector<Observation>& observations);

}  // namespace orrery::calibrate
