#include "model/questions/advise.hpp"

#include <map>

#include <fmt/format.h>

#include "cli/question.hpp"
#include "cli/subcommands.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/sweep.hpp"
#include "support/error.hpp"

namespace orrery::cli {
namespace {

struct Options {
  QuestionOptions question;
  model::Constraints constraints;
  bool as_given = false;
  std::string format;
};

Table table_of(const std::vector<model::Advice>& list) {
  Table table{.columns = {"question", "choice", "nodes", "predicted_seconds", "low_seconds",
                          "high_seconds", "node_hours", "efficiency", "basis", "verdict",
                          "remark"}};
  for (const model::Advice& advice : list) {
    auto& row = table.rows.emplace_back(std::vector<Cell>{advice.question, "none"});
    if (advice.choice != nullptr) {
      const auto& [run, prediction] = *advice.choice;
      row = {advice.question,
             model::choices_of(run),
             run.nodes,
             prediction.seconds,
             prediction.low_seconds,
             prediction.high_seconds,
             advice.choice->node_hours(),
             advice.efficiency,
             std::string(name_of(prediction.basis))};
    }
    row.resize(table.columns.size() - 2);
    row.emplace_back(advice.choice == nullptr ? "none" : advice.certain ? "clear" : "cannot tell");
    row.emplace_back(advice.remark);
  }
  return table;
}

void run(const Options& options) {
  const Question question = read_question(options.question);
  const std::vector<scenarios::Run> runs =
      options.as_given ? question.runs : model::alternatives_to(question.runs);
  if (runs.size() > scenarios::max_sweep_points) {
    throw InputError(
        fmt::format("with their alternatives these are {} runs, past the limit of {}; ask about "
                    "fewer, or pass --as-given",
                    runs.size(), scenarios::max_sweep_points));
  }
  const std::vector<model::Prediction> predictions =
      predict(question.model, question.platform, runs, question.fidelity);
  print_warnings(predictions);
  std::vector<scenarios::Run> problems;
  std::map<std::string, std::vector<model::Candidate>> candidates;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const scenarios::Run problem = model::problem_of(runs[i]);
    auto& list = candidates[describe(problem)];
    if (list.empty()) problems.push_back(problem);
    list.push_back({runs[i], predictions[i]});
  }
  std::vector<Table> tables;
  for (const scenarios::Run& problem : problems)
    tables.push_back(table_of(advise(candidates[describe(problem)], options.constraints)));
  print(nested(distinguishing_columns(problems, ""), tables), options.format);
}

}  // namespace

void add_advise(Command orrery) {
  const auto options = std::make_shared<Options>();
  const Command command = orrery.subcommand(
      "advise", "Find the fastest and the cheapest runtime, options and node count");
  options->question.add_to(command);
  command
      .option("--deadline", options->constraints.deadline_seconds,
              "Only choices whose whole interval is within this time")
      .within(0, 1e12)
      .shown_as("SECONDS");
  command
      .option("--min-efficiency", options->constraints.least_efficiency,
              "Only choices with this parallel efficiency, from 0 to 1")
      .within(0, 1);
  command.flag("--as-given", options->as_given,
               "Compare only the scenario's own runs, and add no runtimes or options");
  add_format_option(command, options->format);
  command.footer(
      "Example: orrery advise --model mi210 mi210-nbody --deadline 3 --min-efficiency 0.5");
  command.on_run([options] { run(*options); });
}

}  // namespace orrery::cli
