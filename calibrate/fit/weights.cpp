#include "calibrate/fit/weights.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "calibrate/fit/residuals.hpp"
#include "scenarios/names.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

/// However many runs of one kind there are, they share the model's faults, and tell about as much
/// as this many independent ones.
constexpr double independent_runs = 40;

/// Larger runs weigh more, since they are closer to the ones that will be asked about.
class Kind {
 public:
  void add(const Observation& observation) { relevance_ += relevance_of(observation); }

  double weight_of(const Observation& observation) const {
    // In a small table every run counts, since scaling shows only in the differences between them.
    constexpr double most_weight = 2;
    return std::min(most_weight, independent_runs * relevance_of(observation) / relevance_);
  }

 private:
  static double relevance_of(const Observation& observation) {
    return observation.run.is_probe() ? 1 : std::pow(static_cast<double>(observation.run.nodes), 2);
  }

  double relevance_ = 0;
};

}  // namespace

std::vector<double> weights_of(const std::vector<Observation>& observations,
                               const model::CostModel& costs) {
  const auto kind_of = [&](const Observation& observation) {
    return std::pair(family_of(costs.resolved(observation.run)), observation.run.variant);
  };
  std::map<decltype(kind_of({})), Kind> kinds;
  for (const Observation& observation : observations) kinds[kind_of(observation)].add(observation);
  std::vector<double> weights;
  for (const Observation& observation : observations) {
    weights.push_back(kinds[kind_of(observation)].weight_of(observation));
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
    std::ranges::move(thinned(std::move(kind), each), std::back_inserter(sample));
  return sample;
}

}  // namespace orrery::calibrate
