#include "cli/measurements.hpp"

#include <algorithm>

#include "cli/application_options.hpp"
#include "cli/row_platforms.hpp"
#include "questions/timings_alone.hpp"
#include "scenarios/applications/application.hpp"
#include "support/installed.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"

namespace orrery::cli {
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

void MeasurementOptions::add_to(Command command) {
  timings.add_to(command);
  command.option("--platform", platform_file, "The machine that they were measured on (XML)")
      .shown_as("FILE");
  add_application_option(command, application_files);
  command
      .option("--model", machine_file,
              "A calibration of that machine, whose platform, network and launch costs the fit "
              "starts from")
      .shown_as("FILE");
  command.flag("--mix-machines", mix_machines,
               "Fit the rows together even if their column machine differs");
  command
      .option("--rules", rules_file,
              "A rules file that says which algorithms collectives use; `orrery rules` prints one")
      .shown_as("FILE");
  command
      .option("--estimate", estimated,
              "Also estimate how scattered a job's nodes are, or how much traffic other jobs cause")
      .one_of({"scatter", "traffic"});
}

std::vector<std::string> MeasurementOptions::files() const {
  std::vector<std::string> all = timings.files;
  all.insert(all.end(), timings.pattern_files.begin(), timings.pattern_files.end());
  all.insert(all.end(), application_files.begin(), application_files.end());
  all.insert(all.end(), {platform_file, file_or_shipped(machine_file, Shipped::model), rules_file});
  return all;
}

Measurements MeasurementOptions::read() const {
  require(!platform_file.empty() || !machine_file.empty(),
          "--platform is required, unless --model gives a calibration of the machine");
  calibrate::FitOptions options{.estimated = estimated};
  std::optional<platforms::Platform> platform;
  if (!machine_file.empty()) {
    const model::Model machine = read_model(machine_file);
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

}  // namespace orrery::cli
