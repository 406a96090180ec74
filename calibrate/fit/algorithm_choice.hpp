#pragma once

#include <functional>

#include "calibrate/fit/observations.hpp"
#include "scenarios/collectives/rules.hpp"

namespace orrery::calibrate {

/// Gives log(simulated / measured) for each run, under the libraries' own rules.
using LogErrors = std::function<std::vector<double>(const std::vector<Observation>&)>;

/// The algorithms that best explain how measured collectives scale, for each range of sizes. They
/// are sought for runs with `algorithm=auto` on at least two rank counts, where `given` has no
/// rules.
scenarios::Rules likeliest_rules(const std::vector<Observation>& observations,
                                 const scenarios::Rules& given, const LogErrors& log_errors);

}  // namespace orrery::calibrate
