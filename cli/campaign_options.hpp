#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calibrate/campaign/campaign.hpp"
#include "cli/command.hpp"
#include "support/outputs.hpp"

// What the commands that run real programs have in common.

namespace orrery::cli {

void add_launcher_options(Command command, calibrate::LauncherOptions& options,
                          std::optional<double>& timeout_seconds);

struct MeasuringOptions {
  calibrate::LauncherOptions launcher;
  calibrate::CampaignOptions campaign;
  bool dry_run = false;
  std::string sbatch;
  bool force = false;
  std::string format;

  /// Whether the command only plans, and so may ask for more nodes than are at hand.
  bool plans_only() const { return dry_run || !sbatch.empty(); }

  /// The command's outputs, with its Slurm script claimed.
  Outputs outputs(std::vector<std::string> inputs) const;
};

void add_measuring_options(Command command, MeasuringOptions& options);

/// For --dry-run and --sbatch: prints the campaigns' plan, and writes the script if asked.
void show_plan(const std::vector<const calibrate::Campaign*>& campaigns,
               const MeasuringOptions& options);

/// Prints each point with its number of rows, their median and its noise.
void print_points(const std::vector<calibrate::Point>& points, const std::string& format);

}  // namespace orrery::cli
