#include <cstdlib>
#include <filesystem>
#include <memory>

#include <fmt/format.h>

#include "calibrate/campaign/calibration_plan.hpp"
#include "calibrate/campaign/launch.hpp"
#include "calibrate/fit.hpp"
#include "cli/campaign_options.hpp"
#include "cli/question.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "scenarios/names.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;
using calibrate::Campaign;
using scenarios::Runtime;

struct Options {
  std::string out;
  std::string platform;
  std::optional<int> nodes;
  std::optional<int> cores;
  std::optional<int> gpus;
  std::vector<std::string> runtimes;
  long repetitions = 3;
  double run_seconds = 0.03;
  bool tune = false;
  MeasuringOptions measuring;
};

/// Those asked for, or else all that are built. MPI is always there, since it runs the probes.
std::vector<scenarios::Run> runtimes_to_probe(const Options& options,
                                              const calibrate::Installation& installation) {
  std::vector<scenarios::Run> runtimes{{}};
  installation.program_for(runtimes.front());
  for (const Runtime runtime : {Runtime::starpu, Runtime::mpp}) {
    const scenarios::Run run{.runtime = runtime};
    const bool asked = std::ranges::count(options.runtimes, name_of(runtime)) > 0;
    if (asked) installation.program_for(run);
    if (!asked && (!options.runtimes.empty() || !installation.has_program_for(run))) continue;
    runtimes.push_back(run);
    const scenarios::Run llvm{.runtime = runtime, .variant = scenarios::Variant::llvm};
    if (runtime == Runtime::mpp && installation.has_program_for(llvm) &&
        calibrate::Launcher::has_llvm_plugin()) {
      runtimes.push_back(llvm);
    }
  }
  return runtimes;
}

calibrate::Resources resources_of(const Options& options, const calibrate::Launcher& launcher) {
  const calibrate::Allocation& allocation = launcher.allocation();
  return {options.nodes.value_or(allocation.nodes()),
          options.cores.value_or(allocation.cores_per_node),
          options.gpus ? *options.gpus : launcher.installation().facts().gpus,
          runtimes_to_probe(options, launcher.installation())};
}

/// The programs read their launch shapes from the environment.
void use_tuned_shapes(const calibrate::Launcher& launcher, const fs::path& file) {
  if (!fs::exists(file)) write_file(file, launcher.installation().tuned_gpu_shapes() + "\n");
  const std::string shapes(trimmed(read_file(file, 1 << 16)));
  checked(::setenv(calibrate::gpu_shapes_variable, shapes.c_str(), 1), "set the launch shapes");
}

void fit_and_compare(const Options& options, const platforms::Platform& platform) {
  const fs::path folder = options.out;
  const auto observations = [&](const char* table) {
    return calibrate::observations_of(read_tables({(folder / table).string()}), platform);
  };
  const model::Model model = calibrate::fit(observations("runs.csv"), platform);
  write_file(folder / "model.json", model_text(model));
  const auto comparisons = calibrate::compare(model, observations("held-out.csv"));
  const bool for_reading = options.measuring.format == "table";
  if (for_reading) fmt::print("Runs that the fit did not see:\n");
  print(comparison_table(comparisons), options.measuring.format);
  if (!for_reading) return;
  fmt::print("\n");
  print(accuracy_table(comparisons), options.measuring.format);
  fmt::print("\nNext: orrery predict --model {} SCENARIO\n",
             calibrate::shell_words({(folder / "model.json").string()}));
}

void run(const Options& options) {
  const MeasuringOptions& measuring = options.measuring;
  const fs::path folder = options.out;
  const calibrate::Launcher launcher(measuring.launcher);
  const calibrate::Resources resources = resources_of(options, launcher);
  // One that an earlier calibration left may have been edited since.
  std::optional<platforms::Platform> platform;
  if (!options.platform.empty() || fs::exists(folder / "platform.xml")) {
    platform = read_platform(options.platform.empty() ? (folder / "platform.xml").string()
                                                      : options.platform);
  }
  const auto campaign = [&](const std::vector<scenarios::Run>& runs, long repetitions,
                            const char* table) {
    for (const scenarios::Run& run : runs) {
      if (!measuring.plans_only()) launcher.check(run);
    }
    return Campaign(launcher, runs, repetitions, folder / table, measuring.campaign);
  };

  fmt::print(stderr, "Calibrating {} node(s) of {} core(s) and {} GPU(s)\n", resources.nodes,
             resources.cores, resources.gpus);
  Campaign pilots = campaign(pilot_runs(resources), 1, "runs.csv");
  if (!measuring.plans_only()) {
    if (options.tune) use_tuned_shapes(launcher, folder / "gpu-shapes.txt");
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
  write_file(folder / "platform.xml", platform->xml());
  fitted.run("measuring");
  held_out.run("runs to hold out", calibrate::Repeat::as_planned);
  fit_and_compare(options, *platform);
  fitted.throw_if_failed();
  held_out.throw_if_failed();
}

}  // namespace

void add_calibrate(Command orrery) {
  const auto options = std::make_shared<Options>();
  const Command command =
      orrery.subcommand("calibrate", "Probe, measure, fit and validate this machine or allocation");
  command.option("--out", options->out, "The folder for the platform, the runs and the model")
      .shown_as("DIR")
      .required();
  command
      .option("--platform", options->platform, "Your description of it (default: a flat cluster)")
      .shown_as("FILE");
  command.option("--nodes", options->nodes, "Nodes to use (default: the allocation's)")
      .shown_as("N")
      .within(1, platforms::max_nodes);
  command.option("--cores", options->cores, "Cores of a node to use (default: all)")
      .shown_as("N")
      .within(1, 1024);
  command.option("--gpus", options->gpus, "GPUs of a node to use (default: all that this one has)")
      .shown_as("N")
      .within(0, 1024);
  command.option("--runtime", options->runtimes, "Probe only these beside MPI (default: all built)")
      .one_of({"mpi", "starpu", "mpp"});
  command.option("--repetitions", options->repetitions, "Rows for each run")
      .shown_as("N")
      .within(1, 1e4);
  command.option("--run-seconds", options->run_seconds, "About how long each run is made to last")
      .shown_as("SECONDS")
      .within(1e-3, 60);
  command.flag("--tune", options->tune, "First time the GPU's launch shapes, and use the fastest");
  add_measuring_options(command, options->measuring);
  command.footer(
      "Writes platform.xml, runs.csv, held-out.csv and model.json, and compares the model with "
      "the\n"
      "held-out runs. The same command continues a calibration that was stopped. Example:\n"
      "  orrery calibrate --out my-cluster --nodes 2 --gpus 4 --sbatch calibrate.sh");
  command.on_run([options] { run(*options); });
}

}  // namespace orrery::cli
