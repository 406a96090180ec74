#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::calibrate {

using model::Observation;

/// Groups measured rows into runs with repetitions, in order of first appearance. Warns of and
/// drops unmeasured rows, and disturbed rows of a run that also has undisturbed ones. Throws,
/// naming the line, for a row that has no time or does not fit the platform, and for rows from
/// several machines unless `mix_machines`.
std::vector<Observation> observations_of(std::span<const scenarios::RunTable> tables,
                                         const platforms::Platform& platform,
                                         bool mix_machines = false);

}  // namespace orrery::calibrate
