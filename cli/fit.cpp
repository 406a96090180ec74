#include "calibrate/fit/fit.hpp"

#include <fmt/format.h>

#include "cli/measurements.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"

namespace orrery::cli {
namespace {

struct Options {
  MeasurementOptions measurements;
  std::string model_file;
  std::string description;
  std::vector<std::string> hold_outs;
  bool medians = false;
  bool residuals = false;
  std::string format;
};

void run(const Options& options) {
  std::vector<std::string> inputs = options.measurements.run_files;
  inputs.push_back(options.measurements.platform_file);
  refuse_overwriting(options.model_file, inputs);
  const platforms::Platform platform = read_platform(options.measurements.platform_file);
  std::vector<calibrate::Observation> observations = options.measurements.observations(platform);
  for (const std::string& text : options.hold_outs) {
    const calibrate::Condition hold_out(text);
    std::erase_if(observations, [&](const auto& each) { return hold_out.matches(each.run); });
  }
  for (calibrate::Observation& each : observations) {
    if (options.medians) each.measured_seconds = {each.median_seconds()};
  }
  model::Model model = calibrate::fit(std::move(observations), platform);
  model.description = options.description;
  for (const std::string& warning : model.warnings()) warn(warning);
  write_file(options.model_file, model_text(model));
  print(options.residuals ? residual_table(model) : parameter_table(model), options.format);
  if (options.format != "table" || options.residuals) return;
  fmt::print("\nResiduals of the simulation on the runs that it was fitted to:\n");
  print(residual_summary(model), options.format);
}

}  // namespace

void add_fit(Command orrery) {
  const auto options = std::make_shared<Options>();
  const Command command = orrery.subcommand("fit", "Fit cost models to measured runs and probes");
  options->measurements.add_to(command);
  command.option("--out", options->model_file, "The model to write; it includes the platform")
      .required()
      .shown_as("FILE");
  command.option("--description", options->description,
                 "Words to keep in the model, which reports show");
  command.option("--hold-out", options->hold_outs, "Runs to leave out, such as 'nodes>16'")
      .shown_as("CONDITION");
  command.flag("--medians", options->medians, "Keep only the median time of each run in the model");
  command.flag("--residuals", options->residuals,
               "Print each run's residual in place of the parameters");
  add_format_option(command, options->format);
  command.footer("Example: orrery fit runs.csv --platform cluster.xml --out model.json");
  command.on_run([options] { run(*options); });
}

}  // namespace orrery::cli
