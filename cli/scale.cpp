#include "questions/scale.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/input_options.hpp"
#include "cli/report/charts.hpp"
#include "cli/report/files.hpp"
#include "cli/report/request.hpp"
#include "cli/scale_summary.hpp"
#include "cli/subcommands.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/files.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using questions::Scaled;
using questions::ScalingRow;

struct ScaleFlags {
  questions::TimingFiles timings;
  std::vector<std::string> nodes;
  bool is_weak = false;
  std::string kind = "other";
  std::optional<long> planned_runs;
  std::string report_file;
  std::string model_file;
  bool force = false;
  std::string format = "table";
};

questions::ScaleOptions options_of(const ScaleFlags& flags) {
  questions::ScaleOptions options{
      .is_weak = flags.is_weak,
      .kind = scenarios::value_named<scenarios::Kind>("kind", flags.kind)};
  for (const std::string& list : flags.nodes) {
    for (const std::string& count : split(list, ','))
      options.nodes.insert(
          scenarios::parse_count("--nodes", trimmed(count), 1, platforms::max_nodes));
  }
  return options;
}

Table table_of(const std::vector<ScalingRow>& rows, std::optional<long> planned_runs) {
  std::vector<scenarios::Run> runs;
  for (const ScalingRow& row : rows) runs.push_back(row.run);
  Table table = distinguishing_columns(runs);
  extend(table,
         {"origin", "measured_seconds", "predicted_seconds", "low_seconds", "high_seconds",
          "speedup", "efficiency", "node_hours"},
         [&](std::size_t i) -> std::vector<Cell> {
           const ScalingRow& row = rows[i];
           const auto [seconds, low, high] = row.predicted_seconds.value();
           return {row.measured_seconds ? "measured" : "predicted",
                   row.measured_seconds ? Cell(*row.measured_seconds) : Cell(),
                   seconds,
                   low,
                   high,
                   row.scaling.speedup,
                   row.scaling.efficiency,
                   row.node_hours()};
         });
  if (!planned_runs) return table;
  extend(table, {"planned_node_hours", "planned_node_hours_low", "planned_node_hours_high"},
         [&](std::size_t i) { return cells_of(rows[i].planned_node_hours(*planned_runs)); });
  return table;
}

/// Names what all the rows share.
std::string job_of(const std::vector<ScalingRow>& rows) {
  scenarios::Run shared = rows.front().run;
  for (const ScalingRow& row : rows) {
    if (row.run.steps != shared.steps) shared.steps = 1;
    if (row.run.arguments != shared.arguments) shared.arguments = {};
  }
  return report::job_in_words(shared);
}

/// The page of `report` for the same runs, with the words and the tables of `scale`.
report::Page scale_page(const Scaled& scaled, const std::vector<report::Section>& sections,
                        std::optional<long> planned_runs) {
  Question question{{scaled.session.model().platform}, scaled.session};
  for (std::size_t i = 0; i < scaled.series.size(); ++i) {
    // Runs with other steps, or on part of a node, would each start a line of their own.
    const scenarios::Run& last = scaled.timings.series[i].back().run;
    for (const ScalingRow& row : scaled.series[i].rows) {
      if (row.run.ranks_per_node != last.ranks_per_node) continue;
      question.runs.emplace_back(row.run).steps = last.steps;
    }
  }
  report::Page page = page_of(report::Findings(compared({question}), {}));
  page.summary = scale_summary(scaled, planned_runs);
  page.sections = sections;
  return page;
}

/// Breaks a paragraph into lines that fit a terminal.
std::string wrapped(const std::string& paragraph) {
  constexpr std::size_t width = 100;
  std::vector<std::string> lines;
  for (const std::string& word : split(paragraph, ' ')) {
    if (lines.empty() || lines.back().size() + word.size() >= width) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

void run(const ScaleFlags& flags) {
  const questions::ScaleOptions options = options_of(flags);
  std::vector<std::string> inputs = flags.timings.files;
  std::ranges::copy(flags.timings.pattern_files, std::back_inserter(inputs));
  Outputs outputs(inputs, flags.force);
  if (!flags.report_file.empty())
    outputs.claim(flags.report_file, report::kind_of_report(flags.report_file));
  if (!flags.model_file.empty()) outputs.claim(flags.model_file, model::model_kind);

  const Scaled scaled = questions::scale(flags.timings, options);
  for (const auto& warnings : {scaled.session.model().warnings(), scaled.warnings}) {
    for (const std::string& warning : warnings) warn(warning);
  }

  std::vector<ScalingRow> rows;
  for (const questions::ScaledSeries& series : scaled.series)
    rows.insert(rows.end(), series.rows.begin(), series.rows.end());
  const std::vector<report::Section> sections = report::request_sections(
      rows, job_of(rows), flags.planned_runs, scaled.session.model().description);
  if (!flags.report_file.empty()) {
    write_file(flags.report_file,
               report::report_text(flags.report_file,
                                   scale_page(scaled, sections, flags.planned_runs), sections));
  }
  if (!flags.model_file.empty()) write_file(flags.model_file, model_text(scaled.session.model()));

  if (flags.format == "markdown" || flags.format == "latex") {
    fmt::print("{}", request_text(sections, flags.format));
  } else {
    print(table_of(rows, flags.planned_runs), flags.format);
  }
  if (flags.format == "table") {
    for (const std::string& paragraph : scale_summary(scaled, flags.planned_runs))
      fmt::print("\n{}\n", wrapped(paragraph));
  } else if (const auto doubt = doubt_about_growth(scaled)) {
    warn(*doubt);
  }
}

}  // namespace

void add_scale(Command orrery) {
  const Command command = orrery.subcommand(
      "scale", "Predict a program on other node counts from its timings or logs alone");
  auto& flags = command.runs<ScaleFlags>(run);
  add_timing_options(command, flags.timings);
  command.option("--nodes A,B,C", flags.nodes,
                 "The node counts to predict (default: three doublings beyond the measured ones)");
  command.flag("--weak", flags.is_weak, "The problem grows with the nodes");
  command.option(
      "--kind KIND", flags.kind,
      fmt::format("The kind of program: {}", fmt::join(scenarios::names<scenarios::Kind>, ", ")));
  report::add_planned_runs_option(command, flags.planned_runs);
  command.option(
      "--out FILE", flags.report_file,
      "The report to write: a page, or the scaling table if the name ends in .md or .tex");
  command.option("--save-model FILE", flags.model_file,
                 "The model to write, for the other commands");
  command.force_flag(flags.force);
  command.option("--format", flags.format, "How to print the result")
      .one_of({"table", "csv", "json", "markdown", "latex"});
  command.footer("Example: orrery scale timings.csv --nodes 64,128,256");
}

}  // namespace orrery::cli
