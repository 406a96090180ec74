#pragma once

#include "nbody/gpu/runtime.hpp"
#include "real/launches.hpp"
#include "real/workloads/stamp.hpp"

namespace orrery::real {

/// The first wrong input that any task saw. It is in device memory, and starts as zeros.
struct TaskFault {
  int happened;
  Stamp reader;
  Stamp wanted;
  Stamp found;
  /// Takes the kernels' results, so that the compiler keeps their work.
  double sink;
};

void launch_task(const GraphTask& task, TaskFault* fault, hipStream_t stream);
void launch_nothing(hipStream_t stream);

}  // namespace orrery::real
