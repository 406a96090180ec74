#pragma once

#include <string>

#include "emulate/fitted_testbed.hpp"
#include "support/files.hpp"

namespace orrery::model::emulate {

/// Writes the bus and performance-model files that StarPU would have measured on each rank, and
/// points this process's environment at them. Returns the platform's XML with the zone that
/// StarPU-SimGrid expects for each rank.
std::string prepare_starpu(const FittedTestbed& testbed, const TemporaryFolder& folder);

}  // namespace orrery::model::emulate
