#include "cli/summaries.hpp"

#include <algorithm>
#include <map>

#include "calibrate/fit/error_scale.hpp"
#include "cli/question.hpp"
#include "model/costs/transfer_costs.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"
#include "support/statistics.hpp"

namespace orrery::cli {
namespace {

Cell optional_percent(std::optional<double> share) {
  return share ? Cell(percent(*share)) : Cell();
}

bool has_joules(const std::vector<calibrate::Comparison>& comparisons) {
  return std::ranges::any_of(comparisons,
                             [](const auto& each) { return each.gpu_joules().has_value(); });
}

}  // namespace

Table parameter_table(const model::Model& model, const std::vector<model::Parameter>& more) {
  Table table{.columns = {"parameter", "value", "unit", "low", "high", "origin"}};
  for (const auto* list : {&model.costs.parameters.all(), &model.power.all(), &more}) {
    for (const model::Parameter& parameter : *list) {
      const double factor = std::exp(interval_deviations * parameter.log_sd);
      double high = parameter.value * factor;
      const double limit = model::efficiency_limit(parameter.name);
      if (parameter.kind == model::ParameterKind::efficiency && limit > 0)
        high = std::min(high, std::max(limit, parameter.value));
      table.rows.push_back({parameter.name, parameter.value, parameter.unit,
                            parameter.value / factor, high,
                            parameter.fitted ? "fitted" : "assumed"});
    }
  }
  return table;
}

Table residual_table(const model::Model& model) {
  std::vector<scenarios::Run> runs;
  for (const model::Observation& observation : model.observations) runs.push_back(observation.run);
  Table table = distinguishing_columns(runs);
  extend(table, {"measured_seconds", "fitted_seconds", "residual_percent"},
         [&](std::size_t row) -> std::vector<Cell> {
           const model::Observation& observation = model.observations[row];
           return {observation.median_seconds(), observation.simulated_seconds,
                   percent(std::expm1(-observation.log_residual()))};
         });
  return table;
}

Table residual_summary(const model::Model& model) {
  const auto workloads = scenarios::all_applications();
  std::map<std::tuple<long, scenarios::Runtime, long>, std::vector<double>> groups;
  for (const model::Observation& observation : model.observations) {
    const long position =
        std::ranges::find(workloads, observation.run.workload) - workloads.begin();
    groups[{position, observation.run.runtime, observation.run.nodes}].push_back(
        std::expm1(std::abs(observation.log_residual())));
  }
  Table table{.columns = {"workload", "runtime", "nodes", "runs", "median_residual_percent",
                          "worst_residual_percent"}};
  for (const auto& [group, residuals] : groups) {
    const auto [workload, runtime, nodes] = group;
    table.rows.push_back({std::string(name_of(workloads[workload])), std::string(name_of(runtime)),
                          nodes, std::ssize(residuals), percent(median(residuals)),
                          percent(std::ranges::max(residuals))});
  }
  return table;
}

Table phase_table(const calibrate::Prediction& prediction) {
  Table table{.columns = {"phase", "seconds", "percent"}};
  double other_seconds = prediction.seconds;
  for (const auto& [name, seconds] : prediction.phases) {
    table.rows.push_back({name, seconds, percent(seconds / prediction.seconds)});
    other_seconds -= seconds;
  }
  // Less than this is rounding.
  constexpr double least_share = 5e-4;
  if (!prediction.phases.empty() && other_seconds > least_share * prediction.seconds)
    table.rows.push_back(
        {"(no phase)", other_seconds, percent(other_seconds / prediction.seconds)});
  return table;
}

Table comparison_table(const std::vector<calibrate::Comparison>& comparisons) {
  std::vector<scenarios::Run> runs;
  for (const calibrate::Comparison& comparison : comparisons)
    runs.push_back(comparison.observed.run);
  Table table = distinguishing_columns(runs);
  extend(table,
         {"measured_seconds", "predicted_seconds", "low_seconds", "high_seconds", "error_percent"},
         [&](std::size_t row) -> std::vector<Cell> {
           const auto& [observed, predicted, ideal] = comparisons[row];
           return {observed.median_seconds(), predicted.seconds, predicted.low_seconds,
                   predicted.high_seconds, percent(comparisons[row].error())};
         });
  if (!has_joules(comparisons)) return table;
  extend(table, {"gpu_joules", "predicted_gpu_joules"}, [&](std::size_t row) {
    const auto joules = comparisons[row].gpu_joules();
    return joules ? std::vector<Cell>{joules->measured, joules->predicted} : std::vector<Cell>(2);
  });
  return table;
}

Table accuracy_table(const std::vector<calibrate::Comparison>& comparisons) {
  Table table{.columns = {"nodes", "runs", "mean_error_percent", "median_error_percent",
                          "worst_error_percent", "coverage_percent", "high_over_low",
                          "ideal_error_percent"}};
  const bool with_energy = has_joules(comparisons);
  if (with_energy)
    table.columns.insert(table.columns.end(),
                         {"mean_energy_error_percent", "worst_energy_error_percent"});
  const auto add = [&](Cell nodes, const std::vector<calibrate::Comparison>& group) {
    const calibrate::Accuracy accuracy = accuracy_of(group);
    table.rows.push_back({std::move(nodes), accuracy.runs, percent(accuracy.mean_error),
                          percent(accuracy.median_error), percent(accuracy.worst_error),
                          percent(accuracy.coverage), accuracy.interval_ratio,
                          optional_percent(accuracy.ideal_error)});
    if (!with_energy) return;
    table.rows.back().push_back(optional_percent(accuracy.mean_energy_error));
    table.rows.back().push_back(optional_percent(accuracy.worst_energy_error));
  };
  std::map<long, std::vector<calibrate::Comparison>> by_nodes;
  for (const calibrate::Comparison& comparison : comparisons)
    by_nodes[comparison.observed.run.nodes].push_back(comparison);
  for (const auto& [nodes, group] : by_nodes) add(nodes, group);
  add("all", comparisons);
  return table;
}

}  // namespace orrery::cli
