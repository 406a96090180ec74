#include "model/costs/cost_model.hpp"

#include <algorithm>

#include "platforms/quantity.hpp"

namespace orrery::model {

using scenarios::Api;
using scenarios::DeviceKind;

ByBound peaks_of(const platforms::Node& node, DeviceKind kind) {
  if (kind == DeviceKind::cpu)
    return {node.core_flops_per_second, node.core_flops_per_second, node.memory_bytes_per_second};
  return {node.gpu_flops_per_second, node.gpu_fp64_flops_per_second,
          node.gpu_memory_bytes_per_second};
}

std::pair<double, double> factors_between(const platforms::GpuPreset& timed_on,
                                          const ByBound& peaks) {
  using enum platforms::Dimension;
  return std::minmax({parse_quantity(timed_on.speed, speed).value / peaks.fp32,
                      parse_quantity(timed_on.speed_fp64, speed).value / peaks.fp64,
                      parse_quantity(timed_on.memory_bandwidth, bandwidth).value / peaks.memory});
}

CostModel CostModel::assumed_for(const platforms::Platform& platform) {
  const auto& nodes = platform.nodes();
  const auto with_gpu = std::ranges::find_if(nodes, [](const auto& node) { return node.gpus > 0; });
  CostModel model;
  model.core_flops_per_second = nodes.front().core_flops_per_second;
  const platforms::Node& gpu_node = with_gpu == nodes.end() ? nodes.front() : *with_gpu;
  model.gpu_flops_per_second = gpu_node.gpu_flops_per_second;
  model.gpu_fp64_share = gpu_node.gpu_fp64_flops_per_second / gpu_node.gpu_flops_per_second;
  model.node_memory_bytes_per_second = nodes.front().memory_bytes_per_second;
  model.core_copy_bytes_per_second = nodes.front().memory.bytes_per_second;
  model.core_memory = MemoryShare::of_core(nodes.front(), nodes.front().cores);
  model.gpu_memory = MemoryShare::of_gpu(gpu_node);
  return model;
}

ByBound CostModel::peaks(DeviceKind kind) const {
  if (kind == DeviceKind::cpu)
    return {core_flops_per_second, core_flops_per_second, node_memory_bytes_per_second};
  return {gpu_flops_per_second, gpu_fp64_share * gpu_flops_per_second, gpu_memory.bytes_per_second};
}

ByBound CostModel::slowness_of(const platforms::Node& node, DeviceKind kind) const {
  const ByBound calibrated = peaks(kind);
  const ByBound own = peaks_of(node, kind);
  return {calibrated.fp32 / own.fp32, calibrated.fp64 / own.fp64, calibrated.memory / own.memory};
}

scenarios::Run CostModel::resolved(scenarios::Run run) const {
  if (run.program.empty()) run.program = program;
  if (run.api) return run;
  const bool openmp_is_apart = std::ranges::any_of(parameters.all(), [](const Parameter& known) {
    return known.name.find(".openmp.") != std::string::npos;
  });
  run.api = run.variant == scenarios::Variant::llvm && openmp_is_apart ? Api::openmp : api;
  return run;
}

}  // namespace orrery::model
