#include "calibrate/fit/weights.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "calibrate/fit/residuals.hpp"
#include "calibrate/fit/sampling.hpp"
#include "scenarios/names.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

// Runs of one kind share the model's errors, so together they count as a limited number of
// independent runs. The largest get most of that weight, being closest to what will be predicted.
// docs/accuracy.md says how both constants were chosen.
constexpr double independent_runs = 40;
constexpr double node_exponent = 2;

double relevance_of(const Observation& observation) {
  const scenarios::Run& run = observation.run;
  return run.is_probe() ? 1 : std::pow(static_cast<double>(run.nodes), node_exponent);
}

}  // namespace

std::vector<double> weights_of(const std::vector<Observation>& observations,
                               const model::CostModel& costs) {
  const auto kind_of = [&](const Observation& observation) {
    return std::pair(family_of(costs.resolved(observation.run)), observation.run.variant);
  };
  std::map<decltype(kind_of({})), double> sums;
  for (const Observation& observation : observations)
    sums[kind_of(observation)] += relevance_of(observation);
  std::vector<double> weights;
  for (const Observation& observation : observations) {
    const double share = relevance_of(observation) / sums[kind_of(observation)];
    weights.push_back(std::min(1.0, independent_runs * share));
  }
  return weights;
}

std::vector<Observation> sample_of(const std::vector<Observation>& observations) {
  constexpr std::size_t each = 60;
  std::map<std::string, std::vector<Observation>> kinds;
  for (const Observation& observation : observations) {
    const scenarios::Run& run = observation.run;
    kinds[fmt::format("{} {} {}", name_of(run.workload), name_of(run.runtime), name_of(run.device))]
        .push_back(observation);
  }
  std::vector<Observation> sample;
  for (auto& [name, kind] : kinds)
    std::ranges::move(representative(std::move(kind), each), std::back_inserter(sample));
  return sample;
}

}  // namespace orrery::calibrate
