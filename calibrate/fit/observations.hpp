#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::calibrate {

using model::Observation;

/// Groups the repetitions of the measured rows, in order of first appearance. Other rows are left
/// out with a warning, and so are the disturbed rows of a run that has quiet ones. Refuses, with
/// its line, a row without a time or one that the platform cannot hold, and rows from several
/// machines unless they may be mixed.
std::vector<Observation> observations_of(std::span<const scenarios::RunTable> tables,
                                         const platforms::Platform& platform,
                                         bool mix_machines = false);

}  // namespace orrery::calibrate
