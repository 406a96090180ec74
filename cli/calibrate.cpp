#include <array>
#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>

#include "calibrate/campaign/calibration_plan.hpp"
#include "calibrate/campaign/launch.hpp"
#include "calibrate/fit/fit.hpp"
#include "cli/campaign_options.hpp"
#include "cli/question.hpp"
#include "cli/resource_options.hpp"
#include "cli/selftest.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "questions/row_platforms.hpp"
#include "scenarios/variables.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;
using calibrate::Campaign;
using scenarios::Runtime;

constexpr std::array table_names{"runs.csv", "held-out.csv"};

struct CalibrateFlags {
  std::string out;
  std::string platform;
  ResourceOptions resources;
  long repetitions = 3;
  double run_seconds = 0.03;
  bool tune = false;
  bool without_selftest = false;
  MeasuringOptions measuring;
};

/// Leaves out the runtimes that cannot run on the device being calibrated, unless requested.
calibrate::Resources resources_of(const CalibrateFlags& options,
                                  const calibrate::Launcher& launcher) {
  calibrate::Resources resources = options.resources.resources(launcher);
  const calibrate::Installation& installation = launcher.installation();
  resources.library = installation.facts().library();
  const bool on_gpus = resources.gpus > 0;
  if (on_gpus && !resources.starpu.has_gpu_workers && !options.resources.names(Runtime::starpu)) {
    warn(
        "StarPU is left out, since it has no GPU workers; scripts/build-starpu builds one that "
        "has");
    std::erase_if(resources.runtimes,
                  [](const auto& run) { return run.runtime == Runtime::starpu; });
  }
  if (!installation.llvm_proxy()) {
    std::erase_if(resources.runtimes,
                  [](const auto& run) { return run.variant == scenarios::Variant::llvm; });
  }
  return resources;
}

void require_selftest(const calibrate::Launcher& launcher, const calibrate::Resources& resources,
                      std::optional<double> timeout_seconds) {
  const long failures = run_selftest(
      launcher, resources, calibrate::Backends::as_calibrated, timeout_seconds,
      [](const calibrate::Finding& finding) { fmt::print(stderr, "{}", finding_text(finding)); });
  if (failures == 0) return;
  throw std::runtime_error(fmt::format(
      "{} of the self-test failed, so nothing was measured; follow the remedies above, or "
      "pass --no-selftest",
      counted(failures, "check")));
}

/// The programs read their launch shapes from the environment.
void use_tuned_shapes(const calibrate::Launcher& launcher, const fs::path& file) {
  if (!fs::exists(file)) write_file(file, launcher.installation().tuned_gpu_shapes() + "\n");
  const std::string shapes(trimmed(read_file(file, 1 << 16)));
  checked(::setenv(scenarios::gpu_shapes_variable, shapes.c_str(), 1), "set the launch shapes");
}

/// Whether the model passed its validation.
bool fit_and_compare(const CalibrateFlags& options, const platforms::Platform& platform) {
  const fs::path folder = options.out;
  const auto tables =
      questions::TimingFiles{{folder / table_names[0], folder / table_names[1]}}.read();
  const platforms::Platform measured = questions::measured_platform(tables, platform);
  const auto observations = [&](std::size_t table) {
    return calibrate::observations_of(std::span(tables).subspan(table, 1), measured);
  };
  model::Model model = calibrate::fit(observations(0), measured);
  const auto comparisons = calibrate::compare(model, observations(1));
  const calibrate::Accuracy accuracy = accuracy_of(comparisons);
  model.validation = {accuracy.runs, accuracy.mean_error, accuracy.coverage};
  write_file(folder / "model.json", model_text(model));
  for (const std::string& warning : model.warnings()) warn(warning);
  const bool for_reading = options.measuring.format == "table";
  if (for_reading) {
    fmt::print("The model {} its validation on these runs, which the fit did not see:\n",
               model.validation->passed() ? "passed" : "FAILED");
  }
  print(comparison_table(comparisons), options.measuring.format);
  if (!for_reading) return model.validation->passed();
  fmt::print("\n");
  print(accuracy_table(comparisons), options.measuring.format);
  if (!model.validation->passed()) return false;
  fmt::print("\nNext: orrery predict --model {} SCENARIO\n",
             calibrate::shell_words({(folder / "model.json").string()}));
  return true;
}

void run(const CalibrateFlags& options) {
  const MeasuringOptions& measuring = options.measuring;
  const fs::path folder = options.out;
  const calibrate::Launcher launcher(measuring.launcher);
  const calibrate::Resources resources = resources_of(options, launcher);
  // Reuse an earlier calibration's platform.xml, which the user may have edited since.
  std::optional<platforms::Platform> platform;
  if (!options.platform.empty() || fs::exists(folder / "platform.xml")) {
    platform = read_platform(options.platform.empty() ? (folder / "platform.xml").string()
                                                      : options.platform);
  }
  Outputs outputs = measuring.outputs({options.platform});
  outputs.claim(folder / "model.json", model::model_kind);
  for (const char* table : table_names) outputs.claim(folder / table, scenarios::growing_table);
  std::error_code missing;
  const bool keeps_platform =
      platform && (options.platform.empty() ||
                   fs::equivalent(options.platform, folder / "platform.xml", missing));
  if (!keeps_platform)
    outputs.claim(folder / "platform.xml", {"a platform"}, platform ? platform->xml() : "");
  const auto campaign = [&](const std::vector<scenarios::Run>& runs, long repetitions,
                            const char* table) {
    for (const scenarios::Run& run : runs) {
      if (!measuring.plans_only()) launcher.check(run);
    }
    return Campaign(launcher, runs, repetitions, folder / table, measuring.campaign);
  };

  fmt::print(stderr, "Calibrating {} of {} and {}\n", counted(resources.nodes, "node"),
             counted(resources.cores, "core"), counted(resources.gpus, "GPU"));
  Campaign pilots = campaign(pilot_runs(resources), 1, "runs.csv");
  if (!measuring.plans_only()) {
    if (!options.without_selftest) {
      require_selftest(launcher, resources, measuring.campaign.timeout_seconds);
    }
    if (options.tune) use_tuned_shapes(launcher, folder / "gpu-shapes.txt");
    for (const char* table : table_names) {
      if (measuring.force) scenarios::clear_unless_table(folder / table);
    }
    pilots.run("pilot runs", calibrate::Repeat::as_planned);
    pilots.throw_if_failed();
  }
  const calibrate::Speeds speeds = calibrate::speeds_from(pilots.points());
  const auto plan = plan_calibration(resources, speeds, options.run_seconds);
  Campaign fitted = campaign(plan.fitted, options.repetitions, "runs.csv");
  Campaign held_out = campaign(plan.held_out, options.repetitions, "held-out.csv");
  if (measuring.plans_only()) return show_plan({&pilots, &fitted, &held_out}, measuring);

  if (!platform)
    platform = platform_for(resources, speeds, launcher.installation().facts().gpu_name);
  if (!keeps_platform) write_file(folder / "platform.xml", platform->xml());
  fitted.run("measuring");
  held_out.run("runs to hold out", calibrate::Repeat::as_planned);
  const bool passed = fit_and_compare(options, *platform);
  fitted.throw_if_failed();
  held_out.throw_if_failed();
  if (!passed) {
    throw std::runtime_error(
        fmt::format("{} was written, but failed its validation; do not trust it",
                    (folder / "model.json").string()));
  }
}

}  // namespace

void add_calibrate(Command orrery) {
  const Command command = orrery.subcommand(
      "calibrate", "Measure this machine or allocation, fit a model and validate it");
  auto& options = command.runs<CalibrateFlags>(run);
  command.option("--out DIR", options.out, "The folder for the platform, the runs and the model")
      .required();
  command.option("--platform FILE", options.platform,
                 "The platform XML that describes this machine (default: a flat cluster)");
  options.resources.add_to(command);
  command.option("--repetitions N", options.repetitions, "How many times to measure each run")
      .within(1, 1e4);
  command
      .option("--run-seconds SECONDS", options.run_seconds,
              "Choose each run's steps so that it lasts about this long")
      .within(1e-3, 60);
  command.flag("--tune", options.tune,
               "First time the force kernels' launch configurations, and use the fastest");
  command.flag("--no-selftest", options.without_selftest, "Do not start with `orrery selftest`");
  add_measuring_options(command, options.measuring);
  command.footer(
      "Writes platform.xml, runs.csv, held-out.csv and model.json, and compares the model with "
      "the\n"
      "held-out runs. The same command continues a calibration that was stopped. Example:\n"
      "  orrery calibrate --out my-cluster --nodes 2 --gpus 4 --sbatch calibrate.sh");
}

}  // namespace orrery::cli
