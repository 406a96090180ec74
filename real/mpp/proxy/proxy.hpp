#pragma once

#include "real/mpp/proxy/executor.hpp"
#include "scenarios/run.hpp"

namespace orrery::real::mpp {

/// Opens this node's devices, one a worker, and does what the head asks until it says to exit.
/// Every error goes to the head.
void serve_head(Executor& executor, const scenarios::Run& run, int head_rank);

}  // namespace orrery::real::mpp
