#include "model/simulation/attribution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace orrery::model {

Outcome attribute(CriticalPath path, const Parameters& parameters, long devices,
                  bool with_idle_parameters) {
  Outcome outcome;
  outcome.seconds = path.seconds;
  outcome.amounts = path.amounts;
  path.parameter_seconds.resize(parameters.all().size());
  for (std::size_t id = 0; id < path.parameter_seconds.size(); ++id) {
    const bool idle = std::abs(path.parameter_seconds[id]) < 1e-7 * path.seconds;
    if (idle && !with_idle_parameters) continue;
    outcome.influences.push_back({parameters.all()[id], path.parameter_seconds[id]});
  }
  auto& parts = outcome.part_seconds = path.part_seconds;
  const auto seconds_of = [&](Part part) -> double& {
    return parts[static_cast<std::size_t>(part)];
  };
  const double throughput_seconds =
      seconds_of(Part::kernel) + seconds_of(Part::underfill) + seconds_of(Part::bandwidth);
  outcome.throughput_share = std::clamp(throughput_seconds / path.seconds, 0.0, 1.0);
  // While the busiest worker computes more than the average one, the others wait.
  const double surplus = std::max(
      0.0, seconds_of(Part::kernel) - path.amounts.kernel_seconds / static_cast<double>(devices));
  seconds_of(Part::kernel) -= surplus;
  seconds_of(Part::waiting) += surplus;
  // Subtracting two paths can leave a small part just below zero.
  for (double& part : parts) part = std::max(part, 0.0);
  const double sum = std::accumulate(parts.begin(), parts.end(), 0.0);
  for (double& part : parts) part *= path.seconds / sum;
  return outcome;
}

}  // namespace orrery::model
