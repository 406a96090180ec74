#pragma once

#include "nbody/gpu/runtime.hpp"
#include "real/launches.hpp"
#include "real/workloads/stamp.hpp"

namespace orrery::real {

void launch_task(const GraphTask& task, TaskFault* fault, hipStream_t stream);
void launch_nothing(hipStream_t stream);

}  // namespace orrery::real
