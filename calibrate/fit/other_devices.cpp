#include "calibrate/fit/other_devices.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Kernel;
using Peaks = std::array<double, 3>;

/// The distinct peak rates of the devices that the run would use on the first `nodes` nodes.
std::set<Peaks> kinds_of_device(const scenarios::Run& run, bool meets_memory,
                                const platforms::Platform& platform, long nodes) {
  std::set<Peaks> kinds;
  for (long i = 0; i < std::min(nodes, std::ssize(platform.nodes())); ++i) {
    const platforms::Node& node = platform.nodes()[i];
    if (run.on_gpu() && node.gpus == 0) continue;
    const model::ByBound peaks = model::peaks_of(node, run.device);
    kinds.insert({peaks.fp32, peaks.fp64, meets_memory ? peaks.memory : 1});
  }
  return kinds;
}

/// The absolute log2 ratio of the peak that differs most.
double doublings_between(const Peaks& a, const Peaks& b) {
  double most = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    most = std::max(most, std::abs(std::log2(a[i] / b[i])));
  return most;
}

}  // namespace

Crossing other_devices(const model::Model& model, const scenarios::Run& run,
                       const platforms::Platform& platform) {
  const std::vector<Kernel> kernels = run.workload->kernels(run);
  if (kernels.empty() || model.observations.empty() || run.is_recorded_graph()) return {};
  const Kernel& kernel = kernels.front();
  if (kernel.law == Kernel::Law::none || kernel.law == Kernel::Law::clock) return {};
  const bool meets_memory =
      run.on_gpu() || run.is_described() || kernel.bound == Kernel::Bound::memory;
  long measured_nodes = 0;
  for (const model::Observation& observation : model.observations)
    measured_nodes = std::max(measured_nodes, observation.run.nodes);
  const auto measured = kinds_of_device(run, meets_memory, model.platform, measured_nodes);
  // A device with a peak that is twice or half as high counts as wholly different.
  double difference = 0;
  for (const Peaks& asked : kinds_of_device(run, meets_memory, platform, run.nodes)) {
    double least = 1;
    for (const Peaks& known : measured) least = std::min(least, doublings_between(asked, known));
    difference = std::max(difference, least);
  }
  // A smaller difference is just rounding in the stated peaks.
  constexpr double least_difference = 0.01;
  if (difference < least_difference) return {};
  return {other_device_log_sd * difference,
          {fmt::format("its {} was never measured, so kernels are scaled by its peaks and the "
                       "interval is wider",
                       run.on_gpu() ? "GPU" : "processor")}};
}

}  // namespace orrery::calibrate
