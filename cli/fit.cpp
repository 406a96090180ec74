#include "calibrate/fit/fit.hpp"

#include <fmt/format.h>

#include "calibrate/fit/residuals.hpp"
#include "cli/input_options.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/statistics.hpp"

namespace orrery::cli {
namespace {

struct FitFlags {
  questions::FitInputs measurements;
  std::string model_file;
  std::string description;
  std::vector<std::string> hold_outs;
  bool medians = false;
  bool residuals = false;
  bool force = false;
  std::string format;
};

/// The parameters, and then the choices that the fit made.
Table fitted_table(const model::Model& model, const std::vector<std::string>& estimated) {
  Table table = parameter_table(model);
  const platforms::OtherJobs& others = model.platform.other_jobs();
  for (const std::string& setting : estimated) {
    table.rows.push_back({"platform." + setting,
                          setting == "scatter" ? others.scatter : others.traffic,
                          "ratio",
                          {},
                          {},
                          "fitted"});
  }
  for (const scenarios::Rule& rule : model.costs.rules) {
    if (!rule.fitted) continue;
    table.rows.push_back({fmt::format("algorithm.{}.{}.from_{}", name_of(rule.library),
                                      name_of(rule.kind), rule.from_bytes),
                          std::string(name_of(rule.algorithm)),
                          "name",
                          {},
                          {},
                          "fitted"});
  }
  return table;
}

/// Prints the fitted phases of the largest run of each application and device.
void print_phases(const model::Model& model) {
  std::map<std::string, scenarios::Run> largest;
  for (const model::Observation& observation : model.observations) {
    const scenarios::Run& run = observation.run;
    if (!run.is_described() || run.is_timings_alone()) continue;
    scenarios::Run& known =
        largest.try_emplace(calibrate::family_of(model.costs.resolved(run)), run).first->second;
    if (run.nodes > known.nodes) known = run;
  }
  calibrate::Posterior posterior(model);
  for (const auto& [family, run] : largest) {
    const calibrate::Prediction prediction = posterior.predict(model.platform, {&run, 1}).front();
    fmt::print("\nFitted phases of {}:\n", describe(run));
    print(phase_table(prediction), "table");
  }
}

void run(const FitFlags& options) {
  Outputs(options.measurements.files(), options.force).claim(options.model_file, model::model_kind);
  auto [platform, observations, fit_options] = options.measurements.read();
  for (const std::string& text : options.hold_outs) {
    const calibrate::Condition hold_out(text);
    std::erase_if(observations, [&](const auto& each) { return hold_out.matches(each.run); });
  }
  for (calibrate::Observation& each : observations) {
    if (!options.medians) break;
    each.measured_seconds = {each.median_seconds()};
    for (auto& [name, seconds] : each.phase_seconds) seconds = {median(seconds)};
  }
  model::Model model = calibrate::fit(std::move(observations), platform, fit_options);
  model.description = options.description;
  for (const std::string& warning : model.warnings()) warn(warning);
  for (const model::PhaseSum& sum : model.phase_sums) warn(sum.warning());
  write_file(options.model_file, model_text(model));
  print(options.residuals ? residual_table(model)
                          : fitted_table(model, options.measurements.estimated),
        options.format);
  if (options.format != "table" || options.residuals) return;
  fmt::print("\nResiduals of the simulation on the runs that it was fitted to:\n");
  print(residual_summary(model), options.format);
  print_phases(model);
}

}  // namespace

void add_fit(Command orrery) {
  const Command command = orrery.subcommand("fit", "Fit a model to measured runs");
  auto& options = command.runs<FitFlags>(run);
  add_fit_options(command, options.measurements);
  command.option("--out FILE", options.model_file, "The model to write; it includes the platform")
      .required();
  command.option("--description", options.description,
                 "A description to store in the model and show in reports");
  command.option("--hold-out CONDITION", options.hold_outs,
                 "Runs to leave out, such as 'nodes>16'");
  command.flag("--medians", options.medians, "Keep only the median time of each run in the model");
  command.flag("--residuals", options.residuals,
               "Print each run's error against the fit, instead of the parameters");
  command.force_flag(options.force);
  add_format_option(command, options.format);
  command.footer("Example: orrery fit runs.csv --platform cluster.xml --out model.json");
}

}  // namespace orrery::cli
