#include "model/costs/cost_model.hpp"

#include <algorithm>

namespace orrery::model {

using scenarios::Api;

CostModel CostModel::assumed_for(const platforms::Platform& platform) {
  const auto& nodes = platform.nodes();
  const auto with_gpu = std::ranges::find_if(nodes, [](const auto& node) { return node.gpus > 0; });
  CostModel model;
  model.core_flops_per_second = nodes.front().core_flops_per_second;
  const platforms::Node& gpu_node = with_gpu == nodes.end() ? nodes.front() : *with_gpu;
  model.gpu_flops_per_second = gpu_node.gpu_flops_per_second;
  model.core_memory = MemoryShare::of_core(nodes.front(), nodes.front().cores);
  model.gpu_memory = MemoryShare::of_gpu(gpu_node);
  return model;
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
