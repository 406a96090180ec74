#pragma once

#include <map>
#include <string>

#include "nbody/initial.hpp"

// What the subcommands of orrery-nbody do.

namespace orrery::nbody {

/// Keys and values for apply_setting.
using Settings = std::map<std::string, std::string>;

void write_new_snapshot(const InitialConditions& conditions, const Settings& settings,
                        const std::string& out, bool force);

struct RunRequest {
  std::string snapshot;
  Settings settings;
  long steps = 0;
  /// The number of steps between reports; 0 reports only at the start and the end.
  long every = 0;
  /// The snapshot to write; if empty, nothing is saved.
  std::string out;
  bool force = false;
  std::string device = "auto";
  std::string forces = "one_sided";
  long threads = 1;
};

/// Prints a CSV row of energy and drift at each report.
void run_from_snapshot(const RunRequest& request);

void print_tuned_shapes();

}  // namespace orrery::nbody
