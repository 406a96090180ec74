#include "model/questions/predict.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/fit/interval.hpp"
#include "calibrate/fit/limits.hpp"
#include "model/costs/kernel_costs.hpp"
#include "model/simulation/batch.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"

namespace orrery::model {
namespace {

/// A question this many times beyond the measurements gets a warning.
constexpr double far_ratio = 16;

/// So does one with this share of its time in assumed parameters.
constexpr double notable_share = 0.1;

void judge_basis(const Model& model, const scenarios::Run& run, const calibrate::Evidence& evidence,
                 Prediction& prediction) {
  if (model.observations.empty() && model.costs.parameters.all().empty()) {
    prediction.basis = Basis::assumed;
    prediction.warnings.emplace_back(
        "there is no model, so all costs are assumed from the platform's figures; fit a few "
        "timings");
    return;
  }
  const long measured_nodes = std::max(evidence.measured_nodes, 1L);
  if (run.nodes > measured_nodes) prediction.basis = Basis::extrapolated;
  const bool measured = evidence.measured_nodes > 0 || run.runtime == scenarios::Runtime::mpi;
  if (measured &&
      static_cast<double>(run.nodes) > far_ratio * static_cast<double>(measured_nodes)) {
    prediction.warnings.push_back(fmt::format(
        "far outside what was measured: over {} times the {} node(s) of the largest such run",
        far_ratio, measured_nodes));
  }
  if (evidence.size_ratio > far_ratio) {
    prediction.basis = Basis::extrapolated;
    prediction.warnings.push_back(fmt::format(
        "far outside what was measured: over {} times from any measured problem size", far_ratio));
  }
  const Outcome& outcome = prediction.outcome;
  double assumed_seconds = 0;
  std::set<std::string> names;
  for (const auto& [parameter, seconds] : outcome.influences) {
    // These only divide a unit's time, and crossing a limit has a warning of its own.
    const bool divides =
        parameter.name.ends_with(memory_suffix) || parameter.name.ends_with(working_set_suffix);
    if (parameter.fitted || divides) continue;
    assumed_seconds += seconds;
    if (seconds > notable_share / 4 * outcome.seconds) names.insert(parameter.name);
  }
  if (assumed_seconds > notable_share * outcome.seconds) {
    prediction.basis = Basis::assumed;
    for (const std::string& name : names)
      prediction.warnings.push_back("rests on an assumed parameter: " + name);
  }
  const auto same_runtime = [&](const Observation& observation) {
    return !observation.run.is_probe() && observation.run.runtime == run.runtime;
  };
  if (run.runtime != scenarios::Runtime::mpi &&
      std::ranges::none_of(model.observations, same_runtime)) {
    prediction.basis = Basis::assumed;
    prediction.warnings.push_back(
        fmt::format("nothing was measured under {}, so its overheads are assumed",
                    scenarios::name_of(run.runtime)));
  }
}

/// Each phase's own time, with those that the fit could not tell apart as one.
std::vector<PhaseShare> phase_shares(const Model& model, const scenarios::Run& run,
                                     Prediction& prediction) {
  const auto sum = std::ranges::find(
      model.phase_sums, calibrate::family_of(model.costs.resolved(run)), &PhaseSum::family);
  const bool has_sum = sum != model.phase_sums.end();
  if (has_sum) prediction.warnings.push_back(sum->warning());
  std::vector<PhaseShare> shares;
  for (const PhaseOutcome& phase : prediction.outcome.phases) {
    if (std::ranges::count(run.workload->traits().phases, phase.name) == 0) continue;
    const std::string name =
        has_sum && std::ranges::count(sum->phases, phase.name) > 0 ? sum->name() : phase.name;
    const auto known = std::ranges::find(shares, name, &PhaseShare::name);
    (known == shares.end() ? shares.emplace_back(name) : *known).seconds +=
        phase.own_seconds * prediction.correction;
  }
  return shares;
}

Prediction assess(const Model& model, calibrate::Residuals& residuals, calibrate::Limits& limits,
                  const platforms::Platform& platform, const scenarios::Run& run, Outcome outcome) {
  calibrate::Evidence evidence = residuals.about(run, outcome.throughput_share);
  const double computing_seconds = outcome.part_seconds[static_cast<std::size_t>(Part::kernel)] +
                                   outcome.part_seconds[static_cast<std::size_t>(Part::underfill)];
  const calibrate::Crossing crossing =
      limits.crossed_by(run, platform, computing_seconds / outcome.seconds);
  evidence.correction_sd = std::hypot(evidence.correction_sd, crossing.log_sd);
  Prediction prediction = prediction_from(model, run, evidence, std::move(outcome));
  prediction.warnings.insert(prediction.warnings.begin(), crossing.warnings.begin(),
                             crossing.warnings.end());
  if (!crossing.warnings.empty())
    prediction.basis = std::max(prediction.basis, Basis::extrapolated);
  if (run.is_described()) prediction.phases = phase_shares(model, run, prediction);
  return prediction;
}

}  // namespace

Prediction prediction_from(const Model& model, const scenarios::Run& run,
                           const calibrate::Evidence& evidence, Outcome outcome) {
  const auto [below, above] = interval_factors(model, evidence, run.nodes, outcome);
  Prediction prediction;
  prediction.correction = std::exp(evidence.log_correction);
  prediction.seconds = outcome.seconds * prediction.correction;
  prediction.low_seconds = prediction.seconds / below;
  prediction.high_seconds = prediction.seconds * above;
  prediction.outcome = std::move(outcome);
  judge_basis(model, run, evidence, prediction);
  return prediction;
}

Fidelity fidelity_for(const Model& model, Fidelity fidelity) {
  fidelity.as_in_a_fit = !model.applications.empty();
  return fidelity;
}

void check_question(const Model& model, const platforms::Platform& platform,
                    const scenarios::Run& run, const Fidelity& fidelity) {
  std::set<std::string_view> programs;
  for (const Observation& observation : model.observations)
    programs.insert(observation.run.program);
  programs.erase("");
  if (!run.program.empty() && !programs.empty() && !programs.contains(run.program)) {
    throw InputError(fmt::format("the model has no program '{}'; leave it empty, or use one of {}",
                                 run.program, fmt::join(programs, ", ")));
  }
  check_simulable(run, platform, fidelity);
}

std::vector<Prediction> predict(const Model& model, const platforms::Platform& platform,
                                std::span<const scenarios::Run> runs, const Fidelity& fidelity) {
  long most_nodes = 0;
  std::vector<scenarios::Run> asked(runs.begin(), runs.end());
  for (scenarios::Run& run : asked) {
    check_question(model, platform, run, fidelity);
    most_nodes = std::max(most_nodes, nodes_needed(run, platform));
    // A model of unlabelled runs stands for any program.
    if (model.costs.program.empty() &&
        std::ranges::none_of(model.observations, [&](const Observation& observation) {
          return observation.run.program == run.program;
        })) {
      run.program.clear();
    }
  }
  platform.grown_to(static_cast<int>(most_nodes));  // Refuses one that cannot grow.
  std::vector<Outcome> outcomes =
      simulate_all(model.costs, platform, asked, fidelity_for(model, fidelity));
  calibrate::Residuals residuals(model);
  calibrate::Limits limits(model);
  std::vector<Prediction> predictions;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    Prediction& prediction = predictions.emplace_back(
        assess(model, residuals, limits, platform, asked[i], std::move(outcomes[i])));
    if (nodes_needed(asked[i], platform) <= std::ssize(platform.nodes())) continue;
    prediction.warnings.push_back(
        fmt::format("the platform has {} node(s) and was grown to up to {}, keeping its links and "
                    "oversubscription",
                    platform.nodes().size(), most_nodes));
  }
  return predictions;
}

}  // namespace orrery::model
