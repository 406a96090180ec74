#pragma once

#include "real/launches.hpp"
#include "real/workloads/stamp.hpp"

namespace orrery::real {

void run_openmp_task(const GraphTask& task, TaskFault* fault, int device_number, bool on_gpu);
void run_empty_openmp_region(int device_number);

}  // namespace orrery::real
