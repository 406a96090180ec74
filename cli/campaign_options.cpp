#include "cli/campaign_options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "calibrate/campaign/slurm_job.hpp"
#include "cli/question.hpp"
#include "cli/table.hpp"
#include "support/files.hpp"
#include "support/installed.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using calibrate::Campaign;
using calibrate::Point;

Table table_of(const std::vector<Point>& points) {
  std::vector<scenarios::Run> runs;
  for (const Point& point : points) runs.push_back(point.run);
  return distinguishing_columns(runs);
}

/// This process's command line, without the options that only plan.
std::vector<std::string> command_to_run() {
  std::string line = read_file("/proc/self/cmdline", std::size_t{16} << 20);
  line.pop_back();
  const std::vector<std::string> typed = split(line, '\0');
  std::vector<std::string> words{running_program().string()};
  for (std::size_t index = 1; index < typed.size(); ++index) {
    if (typed[index] == "--sbatch") {
      ++index;
    } else if (typed[index] != "--dry-run" && !typed[index].starts_with("--sbatch=")) {
      words.push_back(typed[index]);
    }
  }
  return words;
}

}  // namespace

void add_launcher_options(Command command, calibrate::LauncherOptions& options,
                          std::optional<double>& timeout_seconds) {
  command.option(
      "--launcher HOW", options.launcher,
      "auto, openmpi, mpich, srun, or a shell command with {program} and any of {ranks}, "
      "{nodes}, {ranks_per_node} and {hosts}");
  command.option("--launcher-arg WORD", options.arguments,
                 "An extra argument for the launcher, as in --launcher-arg=--mpi=pmix");
  command.option("--hosts LIST", options.hosts,
                 "Comma-separated hosts to run on (default: those of the Slurm or PBS job)");
  command.option(
      "--programs DIR", options.program_folder,
      "The folder that holds orrery-mpi and the other programs (default: this installation's)");
  command.option(
      "--prefix COMMAND", options.prefix,
      "A command to put before every program, such as 'apptainer exec --rocm image.sif'");
  command.flag("--no-bind", options.unbound,
               "Leave ranks on the cores that the launcher gives them");
  command
      .option("--timeout SECONDS", timeout_seconds,
              "Stop a run that gives no result in this time (default: 5 minutes, and more for long "
              "runs)")
      .within(0.1, 1e7);
}

void add_measuring_options(Command command, MeasuringOptions& options) {
  calibrate::CampaignOptions& campaign = options.campaign;
  add_launcher_options(command, options.launcher, campaign.timeout_seconds);
  command.option("--machine NAME", campaign.machine,
                 "The name for the column machine (default: the cluster's or host's name)");
  command
      .option("--noise SHARE", campaign.noise,
              "Repeat a run until the relative error of its median is below this, such as 0.02")
      .within(0, 1);
  command
      .option("--max-repetitions N", campaign.most_repetitions,
              "Stop repeating a run for --noise after this many repetitions")
      .within(1, 1e4);
  command
      .option("--budget SECONDS", campaign.budget_seconds,
              "Stop repeating for --noise once the measuring has lasted this long")
      .within(0, 1e7);
  command
      .option("--retries N", campaign.retries,
              "How many times to measure a run again if other jobs took its cores; after that the "
              "disturbed result is kept and marked")
      .within(0, 1e4);
  command.option("--seed N", campaign.seed,
                 "The seed of the random order in which runs are measured");
  command.flag("--dry-run", options.dry_run, "Print the plan and its duration, and run nothing");
  command.option("--sbatch FILE", options.sbatch,
                 "Write a Slurm script for this command, and run nothing");
  command.force_flag(options.force);
  add_format_option(command, options.format);
}

Outputs MeasuringOptions::outputs(std::vector<std::string> inputs) const {
  Outputs all(std::move(inputs), force);
  if (!sbatch.empty()) all.claim(sbatch, calibrate::sbatch_kind);
  return all;
}

void show_plan(const std::vector<const Campaign*>& campaigns, const MeasuringOptions& options) {
  calibrate::BatchJob job;
  std::vector<Point> points;
  for (const Campaign* campaign : campaigns) {
    points.insert(points.end(), campaign->points().begin(), campaign->points().end());
    job.expected_seconds += campaign->expected_seconds();
  }
  Table table = table_of(points);
  table.columns.insert(table.columns.end(), {"rows_to_measure", "expected_seconds", "basis"});
  long rows = 0;
  for (std::size_t row = 0; row < points.size(); ++row) {
    const Point& point = points[row];
    table.rows[row].insert(table.rows[row].end(),
                           {point.missing(), Campaign::expected_seconds(point),
                            point.seconds.empty() ? "assumed" : "measured"});
    rows += point.missing();
    job.nodes = std::max(job.nodes, point.run.all_nodes());
    if (point.run.on_gpu())
      job.gpus_per_node = std::max(job.gpus_per_node, point.run.workers_per_node);
  }
  if (options.dry_run) print(table, options.format);
  fmt::print(stderr, "{} rows to measure on up to {} node(s), in roughly {:.0f} s\n", rows,
             job.nodes, std::ceil(job.expected_seconds));
  if (options.sbatch.empty()) return;
  if (options.campaign.noise) {
    job.expected_seconds =
        std::max(job.expected_seconds, options.campaign.budget_seconds.value_or(0));
  }
  job.command = command_to_run();
  write_file(options.sbatch, calibrate::sbatch_script(job));
  fmt::print(stderr, "Submit it with: sbatch {}\n", calibrate::shell_words({options.sbatch}));
}

void print_points(const std::vector<Point>& points, const std::string& format) {
  Table table = table_of(points);
  table.columns.insert(table.columns.end(), {"rows", "median_seconds", "noise"});
  for (std::size_t row = 0; row < points.size(); ++row) {
    const std::vector<double>& seconds = points[row].seconds;
    const double noise = calibrate::noise_of(seconds);
    table.rows[row].insert(table.rows[row].end(),
                           {std::ssize(seconds), seconds.empty() ? Cell() : Cell(median(seconds)),
                            std::isfinite(noise) ? Cell(noise) : Cell()});
  }
  print(table, format);
}

}  // namespace orrery::cli
