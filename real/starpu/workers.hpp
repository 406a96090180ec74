#pragma once

#include <cstdint>

#include "real/device.hpp"
#include "real/starpu/library.hpp"

// All that differs between CPU, HIP and CUDA workers.

namespace orrery::real::starpu {

/// STARPU_CPU, STARPU_HIP or STARPU_CUDA. Throws InputError if this StarPU lacks it.
std::uint32_t worker_kind(const scenarios::Run& run);

/// Asks for this rank's workers and no others.
void choose_workers(starpu_conf& settings, const scenarios::Run& run);

void set_function(starpu_codelet& codelet, starpu_cpu_func_t function, const scenarios::Run& run);

/// Call this on a worker's own thread. It opens the device that runs that worker's codelets, in the
/// worker's stream.
std::unique_ptr<Device> open_worker_device(const scenarios::Run& run);

}  // namespace orrery::real::starpu
