#pragma once

// Environment variables that `orrery` passes on to the programs that it launches.

namespace orrery::scenarios {

/// The answer of `orrery-nbody tune`.
inline constexpr const char* gpu_shapes_variable = "ORRERY_GPU_SHAPES";

/// 1 or 0: the user's word on whether MPI takes GPU memory, in place of the library's.
inline constexpr const char* gpu_aware_mpi_variable = "ORRERY_GPU_AWARE_MPI";

/// Set for a head that starts beside LLVM's proxies: the devices that each has, or 0 if unknown.
inline constexpr const char* proxy_devices_variable = "ORRERY_PROXY_DEVICES";

}  // namespace orrery::scenarios
