#pragma once

#include <vector>

#include "model/model.hpp"

// Sorting and sampling of observations, independent of the order of a table's rows.

namespace orrery::calibrate {

/// Sorts by the runs' columns, and sorts each run's repetitions in ascending order.
void sort_observations(std::vector<model::Observation>& observations);

/// Samples at most `count` observations, keeping their order. The sample covers every value of
/// every column if `count` allows.
std::vector<model::Observation> representative(std::vector<model::Observation> observations,
                                               std::size_t count);

}  // namespace orrery::calibrate
