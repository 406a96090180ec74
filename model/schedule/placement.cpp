#include "model/schedule/placement.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "support/error.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

long workers_on_node(const Run& run) { return std::max(run.workers_per_node, run.ranks_per_node); }

NodePlacement on_cores(const Run& run, const platforms::Node& node, const CostModel& model,
                       long index) {
  // A sleeping task needs no core.
  const long cores =
      run[arguments::kernel] == GraphKernel::sleep ? workers_on_node(run) : node.cores;
  NodePlacement placement{
      .processor = {.slowness = model.core_flops_per_second / node.core_flops_per_second},
      .host_node = index,
      .devices = std::min(workers_on_node(run), cores)};
  long busy_cores = placement.devices;
  if (run.on_gpu() && run.workload == applications::nbody()) {
    placement.processor.threads = cores / placement.devices;
    busy_cores = cores;
  }
  placement.processor.crowding = static_cast<double>(busy_cores - 1) / static_cast<double>(cores);
  return placement;
}

}  // namespace

void check_fits(const Run& run, const platforms::Platform& platform) {
  if (!run.on_gpu() && run[arguments::kernel] == GraphKernel::sleep) return;
  int most = 0;
  for (const platforms::Node& node : platform.nodes()) {
    most = std::max(most, run.on_gpu() ? node.gpus : node.cores);
  }
  if (run.workers_per_node <= most) return;
  const char* resource = run.on_gpu() ? "gpus" : "cores";
  throw InputError(fmt::format(
      "impossible layout: workers_per_node is {}, and the platform's nodes have {} {}; use fewer "
      "workers, or give the platform {}={}",
      run.workers_per_node, most, resource, resource, run.workers_per_node));
}

std::vector<NodePlacement> place_nodes(const Run& run, const platforms::Platform& platform,
                                       const CostModel& model) {
  const auto& nodes = platform.nodes();
  std::vector<long> with_gpus;
  for (long index = 0; index < run.nodes; ++index) {
    if (nodes.at(index).gpus > 0) with_gpus.push_back(index);
  }
  if (run.offload == Offload::remote && with_gpus.empty()) {
    throw InputError(
        "offload=remote needs a GPU on one of the run's nodes; list those first in the platform");
  }
  std::vector<NodePlacement> placements;
  std::vector<long> users(run.nodes);
  std::size_t guests = 0;
  for (long index = 0; index < run.nodes; ++index) {
    const bool guest = nodes[index].gpus == 0 && run.offload == Offload::remote;
    const long host = guest ? with_gpus[guests++ % with_gpus.size()] : index;
    users[host] += workers_on_node(run);
    if (!run.on_gpu() || nodes[host].gpus == 0) {
      placements.push_back(on_cores(run, nodes[index], model, index));
      continue;
    }
    placements.push_back(
        {.processor = {.kind = DeviceKind::gpu,
                       .slowness = model.gpu_flops_per_second / nodes[host].gpu_flops_per_second},
         .host_node = host,
         .devices = std::min<long>(run.workers_per_node, nodes[host].gpus)});
  }
  for (NodePlacement& placement : placements) {
    placement.sharers =
        static_cast<double>(users[placement.host_node]) / static_cast<double>(placement.devices);
    placement.processor.shared = placement.sharers > 1;
    if (placement.processor.kind == DeviceKind::gpu && placement.processor.shared)
      placement.processor.crowding = 1;
  }
  return placements;
}

Processor helping_cpu(const Run& run, const platforms::Node& node, const CostModel& model) {
  return {.slowness = model.core_flops_per_second / node.core_flops_per_second,
          .threads = std::max(1L, node.cores / run.ranks_per_node),
          .crowding = 1 - 1.0 / node.cores};
}

Partition::Partition(long items, const std::vector<double>& speeds)
    : items_(items), owners_(std::ssize(speeds)) {
  const double total = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  double so_far = 0;
  for (const double speed : speeds) {
    so_far += speed;
    ends_.push_back(std::lround(static_cast<double>(items) * so_far / total));
  }
}

Range Partition::block(long owner) const {
  if (ends_.empty()) return block_of(owner, owners_, items_);
  return {owner == 0 ? 0 : ends_[owner - 1], ends_[owner]};
}

long Partition::owner(long item) const {
  if (ends_.empty()) return owner_of(item, owners_, items_);
  return std::ranges::upper_bound(ends_, item) - ends_.begin();
}

}  // namespace orrery::model
