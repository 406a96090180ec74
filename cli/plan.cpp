#include "calibrate/plan/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/question.hpp"
#include "cli/subcommands.hpp"
#include "scenarios/applications/application.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/csv.hpp"
#include "support/files.hpp"
#include "support/outputs.hpp"
#include "support/progress.hpp"

namespace orrery::cli {
namespace {

using scenarios::Run;

struct PlanFlags {
  QuestionOptions question;
  calibrate::PlanLimits limits;
  std::string out;
  bool force = false;
  std::string format;
};

/// A plan without runs is only a header, and has no cell for a checksum.
const FileKind plan_kind{"a plan", [](std::string_view text) {
                           const std::string_view header = text.substr(0, text.find('\n') + 1);
                           return header.ends_with(",source,seconds\n") &&
                                  (has_checksum(text) || text == header);
                         }};

/// A row for each repetition, with an empty cell for its time.
std::string run_table_of(const std::vector<Run>& runs, int repetitions,
                         const scenarios::SharedValues& shared) {
  std::vector<std::string> columns;
  for (const std::string_view column : scenarios::run_columns()) {
    const auto needs_it = [&](const Run& run) {
      const auto sets_it = [&](const std::string& setting) {
        return setting.substr(0, setting.find('=')) == column;
      };
      // As a question, the plan would take a shared value for a default that it left out.
      Run bare = run;
      const auto taken = shared.fill(bare, [&](std::string_view other) { return other != column; });
      return std::ranges::any_of(to_settings(run), sets_it) || !taken.empty() ||
             (run.is_described() && scenarios::is_size_column(column));
    };
    if (column == "nodes" || std::ranges::any_of(runs, needs_it)) columns.emplace_back(column);
  }
  std::vector<std::string> header = columns;
  header.insert(header.end(), {"source", "seconds"});
  std::string text = scenarios::csv_line(header);
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    for (const Run& run : runs) {
      std::vector<std::string> cells;
      for (const std::string& column : columns) cells.push_back(column_text(run, column));
      cells.emplace_back(has_checksum(text) ? "" : blank_checksum);
      cells.emplace_back();
      text += scenarios::csv_line(cells);
    }
  }
  return runs.empty() ? text : sealed(text);
}

void run(const PlanFlags& options) {
  Outputs(options.question.files(), options.force).claim(options.out, plan_kind);
  const Question question = read_question(options.question);
  const calibrate::PlanLimits& limits = options.limits;
  if (question.runs.size() > calibrate::max_planned_questions) {
    warn(fmt::format("planning for a sample of {} of the {} runs", calibrate::max_planned_questions,
                     question.runs.size()));
  }
  const calibrate::Plan plan = question.session.plan(question, limits);
  std::vector<Run> runs;
  for (const calibrate::PlannedRun& planned : plan.runs) runs.push_back(planned.run);
  write_file(options.out, run_table_of(runs, limits.repetitions, question.model().shared_values()));
  if (runs.empty()) {
    warn(
        fmt::format("no run within these limits would narrow the intervals, so {} has no rows; "
                    "raise --max-nodes or --budget",
                    options.out));
  }
  Table table = distinguishing_columns(runs);
  extend(table, {"node_hours", "high_over_low_before", "high_over_low_after"},
         [&](std::size_t row) -> std::vector<Cell> {
           return {plan.runs[row].node_hours,
                   row == 0 ? plan.high_over_low : plan.runs[row - 1].high_over_low,
                   plan.runs[row].high_over_low};
         });
  print(table, options.format);
  if (options.format != "table" || runs.empty()) return;
  double node_hours = 0;
  for (const calibrate::PlannedRun& planned : plan.runs) node_hours += planned.node_hours;
  fmt::print(
      "\nThe intervals span a factor of {:.3g}. These runs are predicted to narrow that to {:.3g}, "
      "for at most {:.2g} node-hours.\nMeasure the rows of {}, and fit them together with the "
      "earlier runs.\n",
      plan.high_over_low, plan.runs.back().high_over_low, node_hours, options.out);
}

}  // namespace

void add_plan(Command orrery) {
  const Command command =
      orrery.subcommand("plan", "Propose the runs that would narrow a question's intervals most");
  auto& options = command.runs<PlanFlags>(run);
  options.question.add_to(command);
  command.option("--max-nodes N", options.limits.max_nodes, "The most nodes that you can run on")
      .required()
      .within(1, 1e6);
  command
      .option("--budget NODE_HOURS", options.limits.node_hours,
              "The node-hours that all the runs together may take")
      .required()
      .within(0, 1e9);
  command
      .option("--repetitions N", options.limits.repetitions,
              "How many times each run will be measured")
      .within(1, 100);
  command.option("--out FILE", options.out, "The run table to write, for orrery measure --runs")
      .required();
  command.force_flag(options.force);
  add_format_option(command, options.format);
  command.footer(
      "Example: orrery plan strong.toml --model model.json --max-nodes 4 --budget 2 --out "
      "next.csv");
}

}  // namespace orrery::cli
