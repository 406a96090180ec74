#include <fmt/format.h>
#include <fmt/ranges.h>

#include "calibrate/campaign/launch.hpp"
#include "cli/campaign_options.hpp"
#include "cli/input_options.hpp"
#include "cli/subcommands.hpp"
#include "platforms/platform.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scenario.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"
#include "support/timeline.hpp"

namespace orrery::cli {
namespace {

struct MeasureFlags {
  std::string scenario;
  std::string runs;
  std::string out;
  std::vector<std::string> application_files;
  std::vector<std::string> settings;
  std::optional<int> repetitions;
  std::string trace;
  MeasuringOptions measuring;
};

scenarios::Scenario read_runs(const MeasureFlags& options) {
  questions::use_application_files(options.application_files, options.scenario);
  scenarios::refuse_repeated(options.settings);
  if (options.scenario.empty() && options.runs.empty() && !options.application_files.empty())
    return {.title = "",
            .runs = scenarios::expanded({{.axes = {}, .line = 1}}, options.settings, "--set")};
  if (options.scenario.empty() == options.runs.empty()) {
    throw InputError(
        "say what to measure: either a scenario file, --runs FILE, or --application FILE with "
        "--set");
  }
  if (!options.scenario.empty())
    return scenarios::read_scenario(options.scenario, options.settings);
  if (!options.settings.empty()) {
    throw InputError("--set changes a scenario; with --runs, edit the table instead");
  }
  // In a table, repeated rows are the repetitions.
  scenarios::Scenario question{"", 1,
                               scenarios::read_run_table(options.runs, scenarios::Cells::drop,
                                                         {platforms::Platform::keys()})};
  for (scenarios::Row& row : question.runs.rows) {
    if (!row.seconds) continue;
    // These labels describe the earlier measurement, not the new one.
    row.run.machine.clear();
    row.run.program.clear();
  }
  return question;
}

/// Tracing adds overhead, so the traced run is an extra one and adds no row to the table.
void write_trace(const calibrate::Launcher& launcher, const scenarios::Run& run,
                 const MeasureFlags& options) {
  const scenarios::Result result = calibrate::launch_one(
      launcher, {.run = run, .trace = true}, options.measuring.campaign.timeout_seconds);
  Timeline timeline{"measured: " + scenarios::describe(run), {}};
  for (const scenarios::MeasuredSpan& span : result.spans) {
    const std::string lane = span.lane == 0 ? "" : fmt::format(" lane {}", span.lane);
    timeline.spans.push_back({fmt::format("rank {}{}", span.rank, lane), span.activity,
                              span.start_seconds, span.end_seconds});
  }
  write_timeline(options.trace, without_overlaps(std::move(timeline)));
}

void measure(const MeasureFlags& options) {
  std::vector<std::string> inputs = options.application_files;
  inputs.insert(inputs.end(), {options.scenario, options.runs});
  Outputs outputs = options.measuring.outputs(inputs);
  if (!options.trace.empty()) outputs.claim(options.trace, measured_timeline);
  const scenarios::Scenario question = read_runs(options);
  for (const std::string& warning : question.runs.warnings) warn(warning);
  const calibrate::Launcher launcher(options.measuring.launcher);
  std::vector<scenarios::Run> runs;
  for (const scenarios::Row& row : question.runs.rows) {
    at_line(question.runs.file_name, row.line, [&] {
      scenarios::refuse_model_only(row.run);
      require(!row.run.is_timings_alone(),
              "an application file without phases has nothing to run; time the program itself");
      require(row.platform_settings.empty(),
              "a real machine cannot be given {}; remove that setting of the platform",
              fmt::join(row.platform_settings, " "));
      if (!options.measuring.plans_only()) launcher.check(row.run);
    });
    runs.push_back(row.run);
  }
  if (runs.empty()) throw InputError(question.runs.file_name + " has no runs; add a row");

  outputs.claim(options.out, scenarios::growing_table);
  calibrate::Campaign campaign(launcher, runs, options.repetitions.value_or(question.repetitions),
                               options.out, options.measuring.campaign);
  const std::vector<calibrate::Point>& points = campaign.points();
  if (!options.trace.empty() && (points.size() > 1 || points.front().run.is_probe())) {
    throw InputError("--trace shows one run that is not a probe; pick one with --set KEY=VALUE");
  }
  if (options.measuring.plans_only()) return show_plan({&campaign}, options.measuring);
  if (campaign.expected_seconds() == 0) {
    fmt::print(stderr, "{} has all these rows already; --again adds more\n", options.out);
  }
  if (options.measuring.force) scenarios::clear_unless_table(options.out);
  campaign.run("measuring");
  print_points(points, options.measuring.format);
  campaign.throw_if_failed();
  if (!options.trace.empty()) write_trace(launcher, points.front().run, options);
}

}  // namespace

void add_measure(Command orrery) {
  const Command command =
      orrery.subcommand("measure", "Run the real programs, and append a row for each repetition");
  auto& options = command.runs<MeasureFlags>(measure);
  command.option("scenario SCENARIO", options.scenario,
                 "A scenario (TOML) with the runs to measure");
  command.option("--runs FILE", options.runs, "A run table instead of a scenario");
  add_application_option(command, options.application_files);
  command.option("--out FILE", options.out, "The run table to add to").required();
  command.option("--set KEY=VALUE", options.settings,
                 "Change a key of the scenario. A list tries each value, as in nodes=1,2,4");
  command
      .option("--repetitions N", options.repetitions,
              "How many times to measure each run (default: the scenario's repetitions)")
      .within(1, 1e4);
  command.flag("--again", options.measuring.campaign.again,
               "Measure new repetitions, even of runs that the table already has");
  command.option("--trace FILE", options.trace,
                 "Run once more and write its timeline: JSON for Perfetto, or Paje for .paje");
  add_measuring_options(command, options.measuring);
  command.footer(
      "Rows that the table already has are not measured again, so after Ctrl-C or a crash the\n"
      "same command continues. Example:\n"
      "  orrery measure strong.toml --set nodes=1,2 --noise 0.02 --out runs.csv");
}

}  // namespace orrery::cli
