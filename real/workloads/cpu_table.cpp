#include <vector>

#include "real/workloads/kernels.hpp"

namespace orrery::real {

OpenKernels open_body_kernels_on_cpu, open_graph_kernels_on_cpu, open_tile_kernels_on_cpu,
    open_stand_in_on_cpu;

namespace {

std::vector<KernelEntry>& entries() {
  static std::vector<KernelEntry> table{
      {"nbody", open_body_kernels_on_cpu},      {"force_kernel", open_body_kernels_on_cpu},
      {"taskgraph", open_graph_kernels_on_cpu}, {any_described, open_stand_in_on_cpu},
#ifdef ORRERY_WITH_OPENBLAS
      {"cholesky", open_tile_kernels_on_cpu},
#endif
  };
  return table;
}

}  // namespace

std::span<const KernelEntry> cpu_table() { return entries(); }

void add_cpu_kernels(KernelEntry entry) { entries().push_back(entry); }

}  // namespace orrery::real
