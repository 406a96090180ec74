#pragma once

#include "real/program.hpp"

namespace orrery::real::mpp {

/// The last rank leads the run and returns its result; every other rank is a proxy.
std::optional<Result> measure(const Request& request);

}  // namespace orrery::real::mpp
