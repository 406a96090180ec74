#include <array>

#include "real/workloads/kernels.hpp"

namespace orrery::real {

#ifdef ORRERY_WITH_HIP
OpenKernels open_body_kernels_on_hip, open_graph_kernels_on_hip, open_tile_kernels_on_hip,
    open_stand_in_on_hip;

std::span<const KernelEntry> hip_table() {
  static constexpr auto table = std::to_array<KernelEntry>({
      {"nbody", open_body_kernels_on_hip},
      {"force_kernel", open_body_kernels_on_hip},
      {"taskgraph", open_graph_kernels_on_hip},
      {any_described, open_stand_in_on_hip},
#ifdef ORRERY_WITH_GPU_BLAS
      {"cholesky", open_tile_kernels_on_hip},
#endif
  });
  return table;
}
#endif

#ifdef ORRERY_WITH_OPENMP_TARGET
OpenKernels open_body_kernels_on_openmp, open_graph_kernels_on_openmp, open_stand_in_on_openmp;

std::span<const KernelEntry> openmp_table() {
  static constexpr auto table = std::to_array<KernelEntry>({
      {"nbody", open_body_kernels_on_openmp},
      {"force_kernel", open_body_kernels_on_openmp},
      {"taskgraph", open_graph_kernels_on_openmp},
      {any_described, open_stand_in_on_openmp},
  });
  return table;
}
#endif

}  // namespace orrery::real
