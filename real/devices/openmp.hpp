#pragma once

#include <memory>

#include "real/device.hpp"

// Available only with ORRERY_WITH_OPENMP_TARGET. This header needs no OpenMP compiler.

namespace orrery::real {

/// The number of offload devices of this kind: GPUs, or those that Clang provides on the CPU. A
/// build has one kind or the other.
long openmp_device_count(scenarios::DeviceKind kind);

/// Runs kernels as target regions, and returns when they are done. `threads` is for a CPU.
std::unique_ptr<Device> make_openmp_device(const scenarios::Run& run, long number,
                                           long threads = 1);

/// Takes device numbers. Device::copy tells devices apart by address, which does not work under
/// MPP, where they are in different processes.
void copy_between_openmp_devices(std::byte* to, long to_number, const std::byte* from,
                                 long from_number, long bytes);

}  // namespace orrery::real
