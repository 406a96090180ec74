#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calibrate/campaign/calibration_plan.hpp"
#include "cli/command.hpp"

namespace orrery::cli {

/// The options that restrict `calibrate` and `selftest` to part of the available resources.
struct ResourceOptions {
  std::optional<int> nodes;
  std::optional<int> cores;
  std::optional<int> gpus;
  std::vector<std::string> runtimes;

  void add_to(Command command);

  bool names(scenarios::Runtime runtime) const;

  /// Includes the runtimes asked for, or else all that are built. MPI is always included, since it
  /// runs the probes.
  calibrate::Resources resources(const calibrate::Launcher& launcher) const;
};

}  // namespace orrery::cli
