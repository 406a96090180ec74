#pragma once

// Environment variables that `orrery` passes on to the programs that it launches.

namespace orrery::scenarios {

/// The launch shapes that `orrery-nbody tune` printed.
inline constexpr const char* gpu_shapes_variable = "ORRERY_GPU_SHAPES";

/// 1 or 0: whether MPI accepts GPU memory. It overrides what the library reports.
inline constexpr const char* gpu_aware_mpi_variable = "ORRERY_GPU_AWARE_MPI";

/// Set for a head that is launched with LLVM's proxies: the devices per proxy, or 0 if unknown.
inline constexpr const char* proxy_devices_variable = "ORRERY_PROXY_DEVICES";

}  // namespace orrery::scenarios
