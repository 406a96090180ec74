#include "calibrate/fit/phase_costs.hpp"

#include <algorithm>
#include <map>

#include "calibrate/fit/residuals.hpp"
#include "model/costs/kernel_costs.hpp"
#include "model/simulation/simulate.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"

namespace orrery::calibrate {
namespace {

using model::Outcome;

constexpr model::Fidelity listing{
    .operations = 8'000, .sharing = model::Sharing::fair, .with_idle_parameters = true};

/// The highest-scoring run in each family of runs of application files.
template <class Score>
std::map<std::string, const Observation*> best_of_each(const std::vector<Observation>& observations,
                                                       const model::CostModel& costs, Score score) {
  std::map<std::string, const Observation*> best;
  for (const Observation& observation : observations) {
    if (!observation.run.is_described()) continue;
    const Observation*& known = best[family_of(costs.resolved(observation.run))];
    if (known == nullptr || score(observation) > score(*known)) known = &observation;
  }
  return best;
}

/// The derivatives of a time in seconds by the log of each parameter in the covariance matrix.
using Slopes = std::vector<double>;

void add_slopes(Slopes& slopes, const model::PhaseOutcome& phase,
                const model::Covariance& covariance) {
  slopes.resize(covariance.names.size());
  for (const auto& [parameter, seconds] : phase.influences) {
    const auto name = std::ranges::find(covariance.names, parameter.name);
    if (name != covariance.names.end()) slopes[name - covariance.names.begin()] += seconds;
  }
}

double variance_of(const Slopes& slopes, const model::Covariance& covariance) {
  double variance = 0;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    for (std::size_t j = 0; j < slopes.size(); ++j)
      variance += slopes[i] * covariance.values[i * slopes.size() + j] * slopes[j];
  }
  return variance;
}

}  // namespace

void scale_phase_priors(const std::vector<Observation>& observations, model::Network& network,
                        model::CostModel& costs) {
  // What is left of a prior's standard deviation once the common factor is known.
  constexpr double relative_share = 0.7;
  const auto share_of_a_rank = [](const Observation& observation) {
    return observation.run.workload->sizes(observation.run).first;
  };
  for (const auto& [family, observation] : best_of_each(observations, costs, share_of_a_rank)) {
    const scenarios::Run run = costs.resolved(observation->run);
    const Outcome outcome = simulate(costs, network, run, listing);
    const double computing_seconds =
        outcome.part_seconds[static_cast<std::size_t>(model::Part::kernel)];
    if (computing_seconds <= 0) continue;
    const double measured_seconds = observation->median_seconds();
    const double factor =
        std::max(measured_seconds - (outcome.seconds - computing_seconds), measured_seconds / 2) /
        computing_seconds;
    for (const scenarios::Kernel& kernel : run.workload->kernels(run)) {
      const std::string name = model::unit_name(run, kernel, run.device);
      for (auto [prior, seconds] : outcome.influences) {
        if (prior.name != name) continue;
        prior.value *= factor;
        prior.log_sd *= relative_share;
        prior.fitted = true;
        costs.parameters.set(prior);
      }
    }
  }
}

std::vector<model::PhaseSum> find_phase_sums(const model::Model& model, model::Network& network) {
  // A phase is known if its standard deviation is below this share of its time.
  constexpr double known_share = 0.15;
  const auto nodes = [](const Observation& observation) { return observation.run.nodes; };
  std::vector<model::PhaseSum> sums;
  for (const auto& [family, observation] : best_of_each(model.observations, model.costs, nodes)) {
    const scenarios::Run& run = observation->run;
    const std::vector<scenarios::Kernel> kernels = run.workload->kernels(run);
    model::PhaseSum sum{family, {}};
    Slopes together;
    double variance_apart = 0;
    for (const model::PhaseOutcome& phase : simulate(model.costs, network, run, {}).phases) {
      const std::string kernel = std::string(name_of(run.workload)) + '.' + phase.name;
      if (std::ranges::count(kernels, kernel, &scenarios::Kernel::name) == 0) continue;
      Slopes own;
      add_slopes(own, phase, model.covariance);
      const double variance = variance_of(own, model.covariance);
      if (variance <= std::pow(known_share * phase.seconds, 2)) continue;
      sum.phases.push_back(phase.name);
      add_slopes(together, phase, model.covariance);
      variance_apart += variance;
    }
    // Independent variances would add up. A clearly smaller total means that the errors cancel.
    if (sum.phases.size() > 1 && variance_of(together, model.covariance) < 0.8 * variance_apart)
      sums.push_back(std::move(sum));
  }
  return sums;
}

}  // namespace orrery::calibrate
