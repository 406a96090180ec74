#include "questions/explain.hpp"

#include <fmt/format.h>

#include "cli/answers.hpp"
#include "cli/replay.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::cli {
namespace {

struct ExplainFlags {
  QuestionOptions question;
  std::string format;
};

/// Rows of kind, name, time and percent. A doubling's percent is the time that it saves.
Table table_of(const model::Explanation& explanation) {
  const double total = explanation.prediction.seconds;
  Table table{.columns = {"kind", "name", "predicted_seconds", "percent"}};
  for (std::size_t part = 0; part < model::part_names.size(); ++part) {
    const double seconds = explanation.part_seconds[part];
    table.rows.push_back(
        {"part", std::string(model::part_names[part]), seconds, percent(seconds / total)});
  }
  table.rows.push_back({"total", "total", total, 100.0});
  for (auto& row : phase_table(explanation.prediction).rows) {
    row.insert(row.begin(), "phase");
    table.rows.push_back(row);
  }
  for (const auto& [resource, seconds] : explanation.doublings) {
    table.rows.push_back({"doubling", resource, seconds, percent(1 - seconds / total)});
  }
  return table;
}

std::string in_words(const model::AlgorithmInUse& used) {
  return fmt::format("{}: {} ({})", used.collective, used.algorithm, used.origin);
}

void print_for_people(const scenarios::Run& run, const model::Explanation& explanation) {
  const model::Prediction& prediction = explanation.prediction;
  Table parts{.columns = {"critical path", "seconds", "percent"}};
  Table doublings{.columns = {"with twice the", "seconds", "percent saved"}};
  for (const auto& row : table_of(explanation).rows) {
    const auto& kind = std::get<std::string>(row.front());
    if (kind != "phase")
      (kind == "doubling" ? doublings : parts).rows.emplace_back(row.begin() + 1, row.end());
  }
  fmt::print("{}\npredicted {:.4g} s, 90% interval {:.4g} to {:.4g} s ({})\n", describe(run),
             prediction.seconds, prediction.low_seconds, prediction.high_seconds,
             prediction.outcome.method);
  for (const model::AlgorithmInUse& used : prediction.outcome.algorithms)
    fmt::print("algorithm of {}\n", in_words(used));
  if (!prediction.phases.empty()) fmt::print("\n{}", formatted(phase_table(prediction), "table"));
  fmt::print("\n{}\n{}\n", formatted(parts, "table"), formatted(doublings, "table"));
}

Table table_for_programs(const Question& question,
                         const std::vector<model::Explanation>& explanations) {
  std::vector<Table> tables;
  for (const model::Explanation& explanation : explanations) {
    std::vector<std::string> algorithms;
    for (const model::AlgorithmInUse& used : explanation.prediction.outcome.algorithms)
      algorithms.push_back(in_words(used));
    Table& table = tables.emplace_back(table_of(explanation));
    extend(table, {"algorithms"}, [&](std::size_t) {
      return std::vector<Cell>{fmt::to_string(fmt::join(algorithms, "; "))};
    });
    add_alternative(table, question);
    extend(table, provenance_columns(),
           [&](std::size_t) { return provenance_of(question, &explanation.prediction); });
  }
  return nested(echo(question.table), tables);
}

void run(const ExplainFlags& options) {
  if (!options.question.recording.empty())
    return explain_recording(options.question, options.format);
  const std::vector<Question> questions = read_questions(options.question, Alternatives::apart);
  std::vector<std::vector<model::Explanation>> all;
  WarningTally warnings;
  for (const Question& question : questions) {
    all.push_back(explain(question.model, question.platform, question.runs, question.fidelity));
    for (const model::Explanation& explanation : all.back()) warnings.add(explanation.prediction);
  }
  warnings.print();
  std::vector<Table> tables;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (options.format != "table") {
      tables.push_back(table_for_programs(questions[i], all[i]));
      continue;
    }
    for (std::size_t run = 0; run < all[i].size(); ++run) {
      if (questions.size() > 1) fmt::print("{}: ", questions[i].alternative.name);
      print_for_people(questions[i].runs[run], all[i][run]);
    }
  }
  if (!tables.empty()) print(stacked(tables), options.format);
}

}  // namespace

void add_explain(Command orrery) {
  const auto options = std::make_shared<ExplainFlags>();
  const Command command = orrery.subcommand(
      "explain",
      "Split a predicted time into its causes, and say what doubling each resource would gain");
  options->question.add_to(command);
  options->question.add_recording_to(command);
  add_format_option(command, options->format);
  command.footer(
      "Example: orrery explain --model mi210 mi210-nbody --set nodes=64 --set runtime=mpp");
  command.on_run([options] { run(*options); });
}

}  // namespace orrery::cli
