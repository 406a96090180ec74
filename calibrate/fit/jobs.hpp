#pragma once

#include <map>
#include <span>

#include "model/model.hpp"

// The runs of one kind on one node count are taken to come from one job of the batch system. They
// share its nodes, and whatever disturbed it.

namespace orrery::calibrate {

/// A key that is equal for the runs of one job.
std::string job_of(const model::Observation& observation, const model::CostModel& costs);

/// For each job, by how much more its repetitions scatter than those of the median job of its kind,
/// in log time of the overheads. `error_shares` has each run's usual error over that of overheads.
std::map<std::string, double> excess_scatter(std::span<const model::Observation> observations,
                                             const model::CostModel& costs,
                                             std::span<const double> error_shares);

}  // namespace orrery::calibrate
