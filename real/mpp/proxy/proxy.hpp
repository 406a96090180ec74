#pragma once

#include "real/mpp/proxy/executor.hpp"
#include "scenarios/run.hpp"

namespace orrery::real::mpp {

/// Opens this node's devices, one per worker, and serves the head's requests until told to exit.
/// Every error is sent to the head.
void serve_head(Executor& executor, const scenarios::Run& run, int head_rank);

}  // namespace orrery::real::mpp
