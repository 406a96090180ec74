#include "questions/inputs.hpp"

#include <algorithm>

#include "model/replay/gpu_scaling.hpp"
#include "model/timings_alone.hpp"
#include "platforms/quantity.hpp"
#include "questions/row_platforms.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/recording/application.hpp"
#include "scenarios/table/scenario.hpp"
#include "scenarios/tasks/application.hpp"
#include "scenarios/tasks/readers.hpp"
#include "support/installed.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"

namespace orrery::questions {
namespace {

/// A log has timers of its own, and a fit can use only those that the application file names.
void keep_described_phases(scenarios::RunTable& table) {
  for (scenarios::Row& row : table.rows) {
    const auto& described = row.run.workload->traits().phase_names;
    std::erase_if(row.phase_seconds, [&](const auto& phase) {
      return std::ranges::count(described, phase.first, &scenarios::PhaseName::name) == 0;
    });
  }
}

}  // namespace

platforms::Platform read_platform(const std::string& file) {
  platforms::Platform platform = platforms::Platform::read(file);
  for (const std::string& warning : platform.warnings()) warn(warning);
  return platform;
}

void use_application_files(const std::vector<std::string>& files,
                           const std::string& scenario_file) {
  if (const auto file =
          scenario_file.empty() ? std::nullopt : scenarios::application_file_of(scenario_file))
    scenarios::use_applications({scenarios::read_application(*file)});
  std::vector<scenarios::Described> applications;
  for (const std::string& file : files) applications.push_back(scenarios::read_application(file));
  scenarios::use_applications(applications);
}

std::shared_ptr<const scenarios::Application> recorded_subject(const std::string& path,
                                                               const std::string& core_speed,
                                                               const std::string& gpu) {
  std::optional<double> flops_per_second;
  try {
    if (!core_speed.empty())
      flops_per_second = parse_quantity(core_speed, platforms::Dimension::speed).value;
  } catch (const InputError& error) {
    throw InputError(fmt::format("the recorded speed '{}': {}", core_speed, error.what()));
  }
  if (std::optional<tasks::Trace> trace = tasks::read_trace(path)) {
    std::optional<std::string> stated_gpu;
    if (!gpu.empty()) {
      const platforms::GpuPreset* preset = model::recorded_gpu_named(gpu, path);
      stated_gpu = preset != nullptr ? preset->name : "";
    }
    auto graph = std::make_shared<const tasks::GraphApplication>(std::move(*trace),
                                                                 flops_per_second, stated_gpu);
    require(gpu.empty() || graph->times.has_gpu_tasks,
            "no task of {} ran on a GPU; leave --recorded-gpu out", path);
    return graph;
  }
  return std::make_shared<const recording::RecordedApplication>(recording::read_recording(path),
                                                                flops_per_second, gpu);
}

std::vector<std::string> FitInputs::files() const {
  std::vector<std::string> all = timings.files;
  all.insert(all.end(), timings.pattern_files.begin(), timings.pattern_files.end());
  all.insert(all.end(), application_files.begin(), application_files.end());
  all.insert(all.end(), {platform_file, file_or_shipped(machine_file, Shipped::model), rules_file});
  return all;
}

Measurements FitInputs::read() const {
  require(!platform_file.empty() || !machine_file.empty(),
          "--platform is required, unless --model gives a calibration of the machine");
  calibrate::FitOptions options{.estimated = estimated};
  std::optional<platforms::Platform> platform;
  if (!machine_file.empty()) {
    const model::Model machine = model::read_model(machine_file);
    std::ranges::for_each(machine.warnings(), warn);
    require_machine(machine, "the machine's costs");
    options.machine_costs = machine.costs;
    platform = machine.platform;
  }
  if (!platform_file.empty()) platform = read_platform(platform_file);
  if (!rules_file.empty()) options.rules = scenarios::read_rules(rules_file);
  use_application_files(application_files);
  std::vector<scenarios::RunTable> tables = timings.read();
  for (scenarios::RunTable& table : tables) keep_described_phases(table);
  if (const std::string& unit = tables.front().time_unit; !unit.empty())
    warn(fmt::format("the timings are for each {}, and so are the model's seconds", unit));
  const platforms::Platform measured = measured_platform(tables, platform.value());
  return {measured, calibrate::observations_of(tables, measured, mix_machines), options};
}

}  // namespace orrery::questions
