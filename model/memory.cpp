#include "model/memory.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/schedule/placement.hpp"
#include "scenarios/applications/application.hpp"

namespace orrery::model {

MemoryVerdict judge_memory(const scenarios::Run& run, const platforms::Platform& platform) {
  const std::optional<scenarios::Footprint> footprint = run.workload->footprint(run);
  if (!footprint) return {};
  // A platform grows by repeating its nodes.
  const scenarios::Run placed = run.on_nodes(std::min(run.nodes, std::ssize(platform.nodes())));
  const CostModel costs = CostModel::assumed_for(platform);
  const Placement placement(placed, run.workload->kernels(run), platform, costs);
  bool is_known = true;
  for (const NodePlacement& node : placement.nodes()) {
    const platforms::Node& hardware = placement.hardware(node.host_node);
    const bool on_gpu = node.processor.kind == scenarios::DeviceKind::gpu;
    const double size_bytes = on_gpu ? hardware.gpu_memory_bytes : hardware.memory_bytes;
    const double needed_bytes =
        on_gpu ? std::ceil(node.sharers) * (footprint->worker_bytes + footprint->rank_bytes)
               : static_cast<double>(placement.workers_a_node()) * footprint->worker_bytes +
                     static_cast<double>(run.ranks_per_node) * footprint->rank_bytes;
    is_known = is_known && size_bytes > 0;
    if (size_bytes == 0 || needed_bytes <= size_bytes) continue;
    return {false, fmt::format("its data does not fit into the {:.4g} GiB of a {}, so it cannot "
                               "run; use more nodes or a smaller problem",
                               size_bytes / (1L << 30), on_gpu ? "GPU" : "node")};
  }
  return {is_known ? std::optional(true) : std::nullopt};
}

}  // namespace orrery::model
