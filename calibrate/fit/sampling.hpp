#pragma once

#include <vector>

#include "model/model.hpp"

// Orders and samples of observations that do not depend on the order of a table's rows.

namespace orrery::calibrate {

/// By their columns, with each one's repetitions ascending.
void sort_observations(std::vector<model::Observation>& observations);

/// At most `count` of them, in their order. Every value of every column is among them, if so few
/// can hold all.
std::vector<model::Observation> representative(std::vector<model::Observation> observations,
                                               std::size_t count);

}  // namespace orrery::calibrate
