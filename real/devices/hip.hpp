#pragma once

#include <memory>

#include "real/device.hpp"

// Available only with ORRERY_WITH_HIP. The same source builds with hipcc and with nvcc.

namespace orrery::real {

long hip_device_count();
std::unique_ptr<Device> make_hip_device(const scenarios::Run& run, long index);

/// For a runtime that has its own memory and streams: a device whose `compute` queue is `stream`, a
/// hipStream_t or cudaStream_t of the calling thread's current GPU. Keep it for as long as the
/// stream, since it holds the kernels' work space.
std::unique_ptr<Device> make_hip_device_on(const scenarios::Run& run, void* stream);

}  // namespace orrery::real
