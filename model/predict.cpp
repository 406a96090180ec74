#include "model/predict.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/batch.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"

namespace orrery::model {
namespace {

/// A question this many times beyond the measurements gets a warning.
constexpr double far_ratio = 16;

/// So does one with this share of its time in assumed parameters.
constexpr double notable_share = 0.1;

/// Of log time. Doubt about a small cost leaves room above and little below.
struct Variances {
  double below = 0;
  double above = 0;
};

Variances parameter_variances(const Covariance& covariance, const Outcome& outcome) {
  const std::size_t count = covariance.names.size();
  std::vector<double> slopes(count);
  Variances variances;
  for (const auto& [parameter, seconds] : outcome.influences) {
    const double share = std::clamp(seconds / outcome.seconds, 0.0, 1.0);
    const std::size_t index =
        std::ranges::find(covariance.names, parameter.name) - covariance.names.begin();
    if (index < count) {
      slopes[index] = share * parameter.exponent();
      continue;
    }
    const auto variance = [&](double side) {
      const double change = std::expm1(side * interval_deviations * parameter.log_sd);
      return std::pow(std::log1p(share * change) / interval_deviations, 2);
    };
    variances.below += variance(-1);
    variances.above += variance(1);
  }
  double fitted = 0;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j)
      fitted += slopes[i] * covariance.values[i * count + j] * slopes[j];
  }
  return {variances.below + std::max(fitted, 0.0), variances.above + std::max(fitted, 0.0)};
}

void judge_basis(const Model& model, const scenarios::Run& run, const Evidence& evidence,
                 long reach, Prediction& prediction) {
  if (run.nodes > reach) prediction.basis = Basis::extrapolated;
  const bool measured = evidence.measured_nodes > 0 || run.runtime == scenarios::Runtime::mpi;
  if (measured && static_cast<double>(run.nodes) > far_ratio * static_cast<double>(reach)) {
    prediction.warnings.push_back(fmt::format(
        "far outside what was measured: over {} times the {} node(s) of the largest such run",
        far_ratio, reach));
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
    if (parameter.fitted) continue;
    assumed_seconds += seconds;
    if (seconds > notable_share / 4 * outcome.seconds) names.insert(parameter.name);
  }
  if (assumed_seconds > notable_share * outcome.seconds) {
    prediction.basis = Basis::assumed;
    for (const std::string& name : names)
      prediction.warnings.push_back("rests on an assumed parameter: " + name);
  }
  const auto same_runtime = [&](const Anchor& anchor) {
    return !anchor.run.is_probe() && anchor.run.runtime == run.runtime;
  };
  if (run.runtime != scenarios::Runtime::mpi && std::ranges::none_of(model.anchors, same_runtime)) {
    prediction.basis = Basis::assumed;
    prediction.warnings.push_back(
        fmt::format("nothing was measured under {}, so its overheads are assumed",
                    scenarios::name_of(run.runtime)));
  }
}

}  // namespace

double growth_multiple(long nodes, long measured_nodes) {
  const double doublings =
      std::log2(static_cast<double>(nodes) / static_cast<double>(measured_nodes));
  // Errors of successive doublings are neither independent (0.5) nor all alike (1).
  return std::pow(std::max(doublings, 0.0), 0.75);
}

void check_question(const Model& model, const platforms::Platform& platform,
                    const scenarios::Run& run, const Effort& effort) {
  std::set<std::string_view> programs;
  for (const Anchor& anchor : model.anchors) programs.insert(anchor.run.program);
  programs.erase("");
  if (!run.program.empty() && !programs.empty() && !programs.contains(run.program)) {
    throw InputError(fmt::format("the model has no program '{}'; leave it empty, or use one of {}",
                                 run.program, fmt::join(programs, ", ")));
  }
  check_simulable(run, platform, effort);
}

Prediction assess(const Model& model, Residuals& residuals, const scenarios::Run& run,
                  Outcome outcome) {
  const Evidence evidence = residuals.about(run, outcome.steady_share);
  const long reach = std::max(evidence.measured_nodes, 1L);
  const double growth = model.growth.at(outcome.steady_share) * growth_multiple(run.nodes, reach);
  const double variance =
      std::pow(evidence.noise_sd, 2) + std::pow(evidence.correction_sd, 2) + growth * growth;
  const Variances parameters = parameter_variances(model.covariance, outcome);
  Prediction prediction;
  prediction.correction = std::exp(evidence.log_correction);
  prediction.seconds = outcome.seconds * prediction.correction;
  prediction.low_seconds =
      prediction.seconds / std::exp(interval_deviations * std::sqrt(variance + parameters.below));
  prediction.high_seconds =
      prediction.seconds * std::exp(interval_deviations * std::sqrt(variance + parameters.above));
  prediction.outcome = std::move(outcome);
  judge_basis(model, run, evidence, reach, prediction);
  return prediction;
}

std::vector<Prediction> predict(const Model& model, const platforms::Platform& platform,
                                std::span<const scenarios::Run> runs, const Effort& effort) {
  long most_nodes = 0;
  std::vector<scenarios::Run> asked(runs.begin(), runs.end());
  for (scenarios::Run& run : asked) {
    check_question(model, platform, run, effort);
    most_nodes = std::max(most_nodes, nodes_needed(run));
    // A model of unlabelled runs stands for any program.
    if (model.costs.program.empty() &&
        std::ranges::none_of(model.anchors, [&](const Anchor& anchor) {
          return anchor.run.program == run.program;
        })) {
      run.program.clear();
    }
  }
  platform.grown_to(static_cast<int>(most_nodes));  // Refuses one that cannot grow.
  std::vector<Outcome> outcomes = simulate_all(model.costs, platform, asked, effort);
  Residuals residuals(model);
  std::vector<Prediction> predictions;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    Prediction& prediction =
        predictions.emplace_back(assess(model, residuals, asked[i], std::move(outcomes[i])));
    if (nodes_needed(asked[i]) <= std::ssize(platform.nodes())) continue;
    prediction.warnings.push_back(
        fmt::format("the platform has {} node(s) and was grown to up to {}, keeping its links and "
                    "oversubscription",
                    platform.nodes().size(), most_nodes));
  }
  return predictions;
}

}  // namespace orrery::model
