#include "calibrate/posterior/judgement.hpp"

#include <set>

#include <fmt/format.h>

#include "calibrate/fit/error_scale.hpp"
#include "model/costs/kernel_costs.hpp"
#include "model/replay/replay.hpp"
#include "platforms/quantity.hpp"
#include "scenarios/names.hpp"
#include "scenarios/tasks/application.hpp"
#include "support/wording.hpp"

namespace orrery::calibrate {
namespace {

/// A question this many times beyond the measurements gets a warning.
constexpr double far_ratio = 16;

/// A prediction with this share of its time in assumed parameters gets a warning.
constexpr double notable_share = 0.1;

/// A run that is this likely to behave like a measured run that the model missed gets a warning.
constexpr double notable_probability = 0.1;

void judge_distance(const scenarios::Run& run, Prediction& prediction) {
  const Evidence& evidence = prediction.evidence;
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
      std::abs(evidence.surprise.log_ratio) > std::log(notable_ratio)) {
    prediction.warnings.emplace_back(
        "the model misses a measured run that is close to this one, so the interval is wider; "
        "measure that run again, and some near it");
  }
}

template <class Subject>
void warn_of_speed(const Subject& subject, std::vector<std::string>& warnings) {
  if (subject.is_speed_stated) return;
  warnings.push_back(fmt::format(
      "the recorded cores are assumed to have speed={}, and computing is scaled from that to the "
      "platform's; give theirs with --recorded-speed",
      quantity_text(subject.core_flops_per_second, platforms::Dimension::speed)));
}

void warn_of_graph(const scenarios::Run& run, std::vector<std::string>& warnings) {
  const auto& subject = tasks::GraphApplication::of(run);
  warn_of_speed(subject, warnings);
  if (subject.is_ported(run))
    warnings.emplace_back(
        "no task ran on a GPU, so all are assumed to be ported and to speed up as the peaks in "
        "double precision do; record the program on a GPU");
}

void warn_of_recording(const Model& model, const scenarios::Run& run,
                       std::vector<std::string>& warnings) {
  const auto& subject = recording::RecordedApplication::of(run);
  warn_of_speed(subject, warnings);
  std::ranges::move(subject.recording.warnings(), std::back_inserter(warnings));
  const recording::Matching& matching = matching_of(run, model.costs);
  if (matching.buffered_messages > 0) {
    warnings.push_back(
        fmt::format("the program deadlocks unless MPI buffers {} above mpi.eager_limit; the replay "
                    "buffers them",
                    counted(matching.buffered_messages, "message")));
  }
  if (matching.unreceived_messages > 0)
    warnings.push_back("no rank receives " + counted(matching.unreceived_messages, "sent message"));
}

void warn_of_start_up(const scenarios::Run& run, Prediction& prediction) {
  constexpr double deciding_share = 0.25;
  const model::Outcome& outcome = prediction.outcome;
  const auto start_up =
      std::ranges::find(outcome.phases, recording::start_up_name, &model::PhaseOutcome::name);
  if (start_up == outcome.phases.end() || start_up->seconds < deciding_share * outcome.seconds)
    return;
  prediction.warnings.push_back(
      fmt::format("over a quarter of the time is start-up, since the run has only {}; give your "
                  "real run's with --set steps=N",
                  counted(run.steps, "step")));
}

}  // namespace

void judge_basis(const Model& model, const scenarios::Run& run, Prediction& prediction) {
  if (run.is_recorded()) warn_of_recording(model, run, prediction.warnings);
  if (run.is_recorded_graph()) warn_of_graph(run, prediction.warnings);
  std::ranges::copy(run.workload->traits().caveats, std::back_inserter(prediction.warnings));
  warn_of_start_up(run, prediction);
  if (model.observations.empty() && model.costs.parameters.all().empty()) {
    prediction.basis = Basis::assumed;
    prediction.warnings.push_back(
        run.is_recorded() || run.is_recorded_graph()
            ? fmt::format("there is no model, so what {} adds to the platform's "
                          "figures is assumed; give --model",
                          run.is_recorded() ? "MPI" : "the runtime")
            : "there is no model, so all costs are assumed from the "
              "platform's figures; fit a few timings");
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
  const model::Outcome& outcome = prediction.outcome;
  double assumed_seconds = 0;
  std::set<std::string> names;
  for (const auto& [parameter, seconds] : outcome.influences) {
    // These factors only apportion a unit's time, and crossing a limit has its own warning.
    const bool divides = parameter.name.ends_with(model::memory_suffix) ||
                         parameter.name.ends_with(model::working_set_suffix);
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

}  // namespace orrery::calibrate
