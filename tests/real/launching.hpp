#pragma once

#include <string>
#include <vector>

#include "calibrate/campaign/launch.hpp"
#include "scenarios/table/columns.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {

/// From settings between spaces.
inline scenarios::Run run_from(const std::string& settings) {
  return scenarios::from_settings(split(settings, ' '));
}

/// What one launch of the built programs gave.
struct Launched {
  std::vector<scenarios::Result> results;
  /// Empty if every run gave a result.
  std::string failure;
};

/// `instead` is another program to start in place of the runs' own.
inline Launched launch_runs(const std::vector<scenarios::Run>& runs,
                            const std::string& instead = "",
                            const std::map<std::string, std::string>& environment = {}) {
  // Bound ranks could not move away from other tests that run at the same time.
  const calibrate::Launcher launcher(
      {.program_folder = build_dir() / "libexec/orrery", .unbound = true});
  std::vector<scenarios::Request> requests;
  for (const scenarios::Run& run : runs) requests.push_back({run});
  ProcessRequest command = launcher.command(requests);
  const std::string own = launcher.installation().program_for(runs.front());
  if (!instead.empty()) std::ranges::replace(command.arguments, own, instead);
  command.environment.insert(environment.begin(), environment.end());
  command.environment["OMPI_MCA_mpi_yield_when_idle"] = "1";
  command.timeout_seconds = 600;
  const ProcessResult process = run_process(command);
  scenarios::ResultReader reader;
  Launched launched{reader.read(process.output), ""};
  if (launched.results.size() < runs.size()) {
    launched.failure = describe(runs[launched.results.size()]) + ": " +
                       (reader.failure() ? reader.failure()->message : process.errors);
  }
  return launched;
}

}  // namespace orrery::testing
