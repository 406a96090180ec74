#pragma once

#include <functional>

#include "calibrate/fit/observations.hpp"
#include "scenarios/collectives/rules.hpp"

namespace orrery::calibrate {

/// Gives log(simulated / measured) for each run, under the libraries' own rules.
using LogErrors = std::function<std::vector<double>(const std::vector<Observation>&)>;

/// Finds, for each range of sizes, the algorithm that best explains how measured collectives scale.
/// Needs runs with `algorithm=auto` on two or more rank counts, and no rule for them in `given`.
scenarios::Rules likeliest_rules(const std::vector<Observation>& observations,
                                 const scenarios::Rules& given, const LogErrors& log_errors);

}  // namespace orrery::calibrate
