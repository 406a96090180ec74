#include "calibrate/fit/validate.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "calibrate/fit/fit.hpp"
#include "calibrate/fit/sampling.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/table/scaling.hpp"
#include "scenarios/table/sweep.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

double busiest_share(const Run& run) {
  return run.workload->busiest_share(run, scenarios::workers_in_use(run));
}

/// Whether the problem grows through a size. If it only gains more parts of the same size, it
/// scales perfectly, and the run with the closest amount of work is no better a baseline.
bool grows_in_size(const Run& run) {
  return std::ranges::any_of(run.workload->traits().arguments, [](const auto* argument) {
    return argument->grows && argument->role == scenarios::Role::size;
  });
}

std::optional<double> ideal_seconds(const std::multimap<std::string, const Observation*>& known,
                                    const Run& run) {
  const auto closeness = [&](const Observation* observation) {
    return std::pair(-std::abs(std::log(work_of(observation->run) / work_of(run))) *
                         (grows_in_size(run) ? 1 : 0),
                     scenarios::workers_in_use(observation->run));
  };
  const Observation* best = nullptr;
  for (auto [entry, end] = known.equal_range(series_of(run, false)); entry != end; ++entry) {
    if (best == nullptr || closeness(entry->second) > closeness(best)) best = entry->second;
  }
  if (best == nullptr) return std::nullopt;
  return best->median_seconds() / busiest_share(best->run) * busiest_share(run);
}

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

std::optional<Comparison::Joules> Comparison::gpu_joules() const {
  const std::optional<double>& watts = predicted.consumption.gpu_watts;
  if (observed.gpu_watts.empty() || !watts) return std::nullopt;
  const auto gpus = static_cast<double>(scenarios::workers_in_use(observed.run));
  return Joules{gpus * median(observed.gpu_watts) * observed.median_seconds(),
                *watts * predicted.seconds};
}

std::vector<Comparison> compare(const model::Model& model, std::vector<Observation> observations) {
  if (observations.size() > scenarios::max_sweep_points) {
    warn(
        fmt::format("comparing {} of the {} held-out runs, which is the limit; they are a "
                    "representative sample",
                    scenarios::max_sweep_points, observations.size()));
    observations = representative(std::move(observations), scenarios::max_sweep_points);
  }
  std::vector<Run> runs;
  for (const Observation& observation : observations) runs.push_back(observation.run);
  std::vector<Prediction> predictions = predict(model, model.platform, runs);
  std::multimap<std::string, const Observation*> known;
  for (const Observation& observation : model.observations)
    known.emplace(series_of(observation.run, false), &observation);
  std::vector<Comparison> comparisons;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    comparisons.push_back(
        {std::move(observations[i]), std::move(predictions[i]), ideal_seconds(known, runs[i])});
  }
  return comparisons;
}

Validation validate(std::vector<Observation> observations, const platforms::Platform& platform,
                    const Condition& hold_out, const FitOptions& options) {
  std::vector<Observation> kept;
  std::vector<Observation> held;
  for (Observation& observation : observations) {
    (hold_out.matches(observation.run) ? held : kept).push_back(std::move(observation));
  }
  if (held.empty() || kept.empty()) {
    throw InputError(fmt::format(
        "'{}' holds out {} run; choose a condition that leaves some to fit and some to compare",
        hold_out.text(), held.empty() ? "no" : "every"));
  }
  Validation validation{fit(std::move(kept), platform, options), {}};
  validation.comparisons = compare(validation.model, std::move(held));
  return validation;
}

Accuracy accuracy_of(const std::vector<Comparison>& comparisons) {
  std::vector<double> errors;
  std::vector<double> ideal_errors;
  std::vector<double> covered;
  std::vector<double> widths;
  for (const auto& [observed, predicted, ideal] : comparisons) {
    errors.push_back(std::abs(std::log(predicted.seconds / observed.median_seconds())));
    if (ideal) ideal_errors.push_back(std::abs(std::log(*ideal / observed.median_seconds())));
    widths.push_back(std::log(predicted.high_seconds / predicted.low_seconds));
    for (const double seconds : observed.measured_seconds) {
      covered.push_back(predicted.low_seconds <= seconds && seconds <= predicted.high_seconds ? 1
                                                                                              : 0);
    }
  }
  Accuracy accuracy{std::ssize(comparisons),
                    std::expm1(mean(errors)),
                    std::expm1(median(errors)),
                    std::expm1(std::ranges::max(errors)),
                    mean(covered),
                    std::exp(mean(widths)),
                    std::nullopt};
  if (!ideal_errors.empty()) accuracy.ideal_error = std::expm1(mean(ideal_errors));
  std::vector<double> energy_errors;
  for (const Comparison& comparison : comparisons) {
    if (const auto joules = comparison.gpu_joules())
      energy_errors.push_back(std::abs(std::log(joules->predicted / joules->measured)));
  }
  if (!energy_errors.empty()) {
    accuracy.mean_energy_error = std::expm1(mean(energy_errors));
    accuracy.worst_energy_error = std::expm1(std::ranges::max(energy_errors));
  }
  return accuracy;
}

}  // namespace orrery::calibrate
