#include "questions/predict.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/fit/error_scale.hpp"
#include "calibrate/fit/hardware_limits.hpp"
#include "calibrate/fit/interval.hpp"
#include "calibrate/fit/limits.hpp"
#include "calibrate/fit/other_devices.hpp"
#include "calibrate/fit/trust.hpp"
#include "model/costs/kernel_costs.hpp"
#include "model/simulation/batch.hpp"
#include "questions/memory.hpp"
#include "questions/timings_alone.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"
#include "support/wording.hpp"

namespace orrery::model {
namespace {

/// A question this many times beyond the measurements gets a warning.
constexpr double far_ratio = 16;

/// A prediction with this share of its time in assumed parameters gets a warning.
constexpr double notable_share = 0.1;

/// A run that is this likely to behave like a measured run that the model missed gets a warning.
constexpr double notable_probability = 0.1;

void judge_distance(const scenarios::Run& run, Prediction& prediction) {
  const calibrate::Evidence& evidence = prediction.evidence;
  const long measured_nodes = std::max(evidence.measured_nodes, 1L);
  if (run.nodes > measured_nodes) {
    prediction.basis = Basis::extrapolated;
  } else if (evidence.doublings > 1) {
    prediction.basis = Basis::extrapolated;
    prediction.warnings.emplace_back(
        "each node sends over twice the messages that it did in any measured run on as many nodes, "
        "so the interval is wider; measure a run with this pattern of communication");
  }
  const bool measured = evidence.measured_nodes > 0 || run.runtime == scenarios::Runtime::mpi;
  if (measured &&
      static_cast<double>(run.nodes) > far_ratio * static_cast<double>(measured_nodes)) {
    prediction.warnings.push_back(
        fmt::format("far outside what was measured: similar runs were measured on at most {}, and "
                    "this one has over {} times as many",
                    counted(measured_nodes, "node"), far_ratio));
  }
  if (evidence.size_ratio > far_ratio) {
    prediction.basis = Basis::extrapolated;
    prediction.warnings.push_back(
        fmt::format("far outside what was measured: the problem is over {} times larger or smaller "
                    "than any that was measured",
                    far_ratio));
  }
  if (evidence.surprise.probability > notable_probability &&
      std::abs(evidence.surprise.log_ratio) > std::log(calibrate::notable_ratio)) {
    prediction.warnings.emplace_back(
        "the model misses a measured run that is close to this one, so the interval is wider; "
        "measure that run again, and some near it");
  }
}

void judge_basis(const Model& model, const scenarios::Run& run, Prediction& prediction) {
  if (model.observations.empty() && model.costs.parameters.all().empty()) {
    prediction.basis = Basis::assumed;
    prediction.warnings.emplace_back(
        "there is no model, so all costs are assumed from the platform's figures; fit a few "
        "timings");
    return;
  }
  judge_distance(run, prediction);
  if (!prediction.evidence.is_trusted() && !run.is_timings_alone()) {
    prediction.warnings.emplace_back(
        "the runs do not bear out the application file, so the scaling follows the timings alone, "
        "and the effect of any other change is the file's guess; describe the program's own "
        "phases, "
        "time one of them, or measure more sizes");
  }
  const Outcome& outcome = prediction.outcome;
  double assumed_seconds = 0;
  std::set<std::string> names;
  for (const auto& [parameter, seconds] : outcome.influences) {
    // These factors only apportion a unit's time, and crossing a limit has its own warning.
    const bool divides =
        parameter.name.ends_with(memory_suffix) || parameter.name.ends_with(working_set_suffix);
    if (parameter.fitted || divides) continue;
    assumed_seconds += seconds;
    if (seconds > notable_share / 4 * outcome.seconds) names.insert(parameter.name);
  }
  if (assumed_seconds > notable_share * outcome.seconds) {
    prediction.basis = Basis::assumed;
    for (const std::string& name : names)
      prediction.warnings.push_back(std::string(assumed_parameter_warning) + name);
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

/// Each phase's own time. Phases that the fit could not tell apart are merged.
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

/// Turns outcomes into predictions, and keeps what those of one model share.
class Assessor {
 public:
  Assessor(const Model& model, const platforms::Platform& platform)
      : model_(model),
        platform_(platform),
        draws_(model),
        trust_(model),
        residuals_(model),
        limits_(model),
        accountant_(model, platform) {}

  /// Each run's simulated time on the measured platform and with measured options, which is what
  /// timings alone speak of.
  std::vector<double> seconds_as_measured(std::span<const scenarios::Run> runs,
                                          std::span<const Outcome> outcomes,
                                          const Fidelity& fidelity) {
    const bool is_measured_platform = platform_.xml() == model_.platform.xml();
    std::vector<double> seconds;
    std::vector<scenarios::Run> others;
    std::vector<std::size_t> positions;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      seconds.push_back(outcomes[i].seconds);
      if (!trust_.may_doubt(runs[i])) continue;
      scenarios::Run measured = trust_.as_measured(runs[i]);
      if (is_measured_platform && measured == runs[i]) continue;
      others.push_back(std::move(measured));
      positions.push_back(i);
    }
    auto position = positions.begin();
    for (const Outcome& outcome : simulate_all(model_.costs, model_.platform, others, fidelity))
      seconds[*position++] = outcome.seconds;
    return seconds;
  }

  Prediction assess(const scenarios::Run& run, Outcome outcome, double seconds_as_measured) {
    calibrate::Evidence evidence = residuals_.about(run, outcome);
    const calibrate::Crossing limit = limits_.crossed_by(run, platform_);
    const calibrate::Crossing device = calibrate::other_devices(model_, run, platform_);
    evidence.computing_sd = std::hypot(limit.log_sd, device.log_sd);
    if (trust_.may_doubt(run))
      trust_.add_to(evidence, run, outcome.seconds, seconds_as_measured, draws_);
    Prediction prediction = prediction_from(model_, draws_, run, evidence, std::move(outcome));
    std::vector<std::string>& warnings = prediction.warnings;
    for (const calibrate::Crossing* crossing : {&limit, &device}) {
      warnings.insert(warnings.begin(), crossing->warnings.begin(), crossing->warnings.end());
      if (!crossing->warnings.empty()) prediction.worsen_basis(Basis::extrapolated);
    }
    MemoryVerdict memory = judge_memory(run, platform_);
    prediction.fits = memory.fits;
    if (!memory.warning.empty()) warnings.insert(warnings.begin(), std::move(memory.warning));
    prediction.consumption = accountant_.consumption_of(run, prediction.outcome);
    if (run.is_described()) prediction.phases = phase_shares(model_, run, prediction);
    return prediction;
  }

 private:
  const Model& model_;
  const platforms::Platform& platform_;
  calibrate::Draws draws_;
  calibrate::Trust trust_;
  calibrate::Residuals residuals_;
  calibrate::Limits limits_;
  Accountant accountant_;
};

}  // namespace

Prediction prediction_from(const Model& model, calibrate::Draws& draws, const scenarios::Run& run,
                           const calibrate::Evidence& evidence, Outcome outcome) {
  const calibrate::Sample cost_draws = draws.log_ratios(outcome);
  Prediction prediction;
  prediction.cost_draws.assign(cost_draws.begin(), cost_draws.end());
  const calibrate::Interval interval = interval_of(draws, evidence, outcome, prediction.cost_draws);
  prediction.seconds = interval.seconds;
  prediction.low_seconds = interval.low_seconds;
  prediction.high_seconds = interval.high_seconds;
  prediction.correction = interval.seconds / outcome.seconds;
  prediction.evidence = evidence;
  prediction.outcome = std::move(outcome);
  judge_basis(model, run, prediction);
  if (interval.was_raised) {
    prediction.worsen_basis(Basis::assumed);
    prediction.warnings.emplace_back(
        "the model is faster than the platform's links or peaks allow, so the time was raised to "
        "their limit; check the platform, and the runs that the fit warned about");
  }
  return prediction;
}

scenarios::Run as_modelled(const Model& model, scenarios::Run run) {
  const auto has_its_program = [&](const Observation& observation) {
    return observation.run.program == run.program;
  };
  if (model.costs.program.empty() && std::ranges::none_of(model.observations, has_its_program))
    run.program.clear();
  return run;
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
  check_timings_question(model, platform, run, fidelity);
  check_simulable(run, platform, fidelity);
}

std::vector<Prediction> predict(const Model& model, const platforms::Platform& platform,
                                std::span<const scenarios::Run> runs, const Fidelity& fidelity) {
  long most_nodes = 0;
  std::vector<scenarios::Run> asked(runs.begin(), runs.end());
  for (scenarios::Run& run : asked) {
    check_question(model, platform, run, fidelity);
    most_nodes = std::max(most_nodes, nodes_needed(run, platform));
    run = as_modelled(model, std::move(run));
  }
  platform.grown_to(static_cast<int>(most_nodes));  // Throws if the platform cannot grow.
  std::vector<Outcome> outcomes =
      simulate_all(model.costs, platform, asked, fidelity_for(model, fidelity));
  Assessor assessor(model, platform);
  const std::vector<double> as_measured =
      assessor.seconds_as_measured(asked, outcomes, fidelity_for(model, fidelity));
  std::vector<Prediction> predictions;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    Prediction& prediction =
        predictions.emplace_back(assessor.assess(asked[i], std::move(outcomes[i]), as_measured[i]));
    if (nodes_needed(asked[i], platform) <= std::ssize(platform.nodes())) continue;
    prediction.warnings.push_back(
        fmt::format("the platform has {} and was grown to up to {}, keeping its links and "
                    "oversubscription",
                    counted(std::ssize(platform.nodes()), "node"), most_nodes));
  }
  return predictions;
}

}  // namespace orrery::model
