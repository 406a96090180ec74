#include "model/questions/explain.hpp"

#include <fmt/format.h>

#include "cli/question.hpp"
#include "cli/replay.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::cli {
namespace {

struct Options {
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
  if (run.is_described()) fmt::print("\n{}", formatted(phase_table(prediction), "table"));
  fmt::print("\n{}\n{}\n", formatted(parts, "table"), formatted(doublings, "table"));
}

void run(const Options& options) {
  if (!options.question.recording.empty())
    return explain_recording(options.question, options.format);
  const Question question = read_question(options.question);
  const auto explanations =
      explain(question.model, question.platform, question.runs, question.fidelity);
  std::vector<model::Prediction> predictions;
  for (const model::Explanation& explanation : explanations)
    predictions.push_back(explanation.prediction);
  print_warnings(predictions);
  if (options.format == "table") {
    for (std::size_t i = 0; i < explanations.size(); ++i)
      print_for_people(question.runs[i], explanations[i]);
    return;
  }
  std::vector<Table> tables;
  for (const model::Explanation& explanation : explanations) {
    std::vector<std::string> algorithms;
    for (const model::AlgorithmInUse& used : explanation.prediction.outcome.algorithms)
      algorithms.push_back(in_words(used));
    extend(tables.emplace_back(table_of(explanation)), {"algorithms"}, [&](std::size_t) {
      return std::vector<Cell>{fmt::to_string(fmt::join(algorithms, "; "))};
    });
  }
  print(nested(echo(question.table), tables), options.format);
}

}  // namespace

void add_explain(Command orrery) {
  const auto options = std::make_shared<Options>();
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
