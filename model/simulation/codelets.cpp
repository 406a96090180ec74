#include "model/simulation/codelets.hpp"

#include <map>

#include "model/costs/kernel_costs.hpp"
#include "model/replay/gpu_scaling.hpp"
#include "model/replay/replay.hpp"
#include "scenarios/tasks/application.hpp"

namespace orrery::model {
namespace {

/// Assumed: on a GPU, nine in ten codelets are within a factor of five of what its peak suggests.
constexpr double ported_log_sd = 1;

}  // namespace

void name_codelets(Outcome& outcome, const scenarios::Run& resolved, const Parameters& parameters,
                   const platforms::Node& node, std::span<const double> all_seconds) {
  using scenarios::DeviceKind;
  const auto& subject = tasks::GraphApplication::of(resolved);
  const std::vector<scenarios::Kernel> kernels = subject.kernels(resolved);
  for (const auto& [name, calls] : subject.times.groups) outcome.kernels.push_back({name, calls});
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < kernels.size(); ++i)
    positions[unit_name(resolved, kernels[i], i % 2 == 0 ? DeviceKind::cpu : DeviceKind::gpu)] = i;
  for (std::size_t id = 0; id < all_seconds.size(); ++id) {
    if (const auto own = positions.find(parameters.all()[id].name); own != positions.end())
      outcome.kernels[own->second / 2].seconds += all_seconds[id];
  }
  scenarios::ByDevice critical_seconds;
  for (const auto& [parameter, seconds] : outcome.influences) {
    const auto own = positions.find(parameter.name);
    if (own == positions.end()) continue;
    outcome.kernels[own->second / 2].critical_seconds += seconds;
    (own->second % 2 == 0 ? critical_seconds.cpu : critical_seconds.gpu) += seconds;
  }
  std::erase_if(outcome.kernels, [](const KernelTime& kernel) { return kernel.calls == 0; });
  for (std::vector<Influence>* list : {&outcome.influences, &outcome.loads})
    std::erase_if(*list,
                  [&](const Influence& each) { return positions.contains(each.parameter.name); });
  if (!subject.is_speed_stated && critical_seconds.cpu > 0)
    outcome.influences.push_back(
        {unstated_speed(subject.core_flops_per_second), critical_seconds.cpu});
  if (const std::string gpu = subject.stated_gpu.value_or("");
      !gpu.empty() && critical_seconds.gpu > 0) {
    if (const std::optional<Parameter> doubt =
            GpuScaling(&platforms::gpu_preset(gpu), node).doubt())
      outcome.influences.push_back({*doubt, critical_seconds.gpu});
  }
  if (subject.is_ported(resolved))
    outcome.influences.push_back(
        {{"recording.gpu_time", "ratio", 1, ported_log_sd}, critical_seconds.gpu});
}

}  // namespace orrery::model
