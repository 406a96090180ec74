#include <fmt/format.h>

#include "cli/answers.hpp"
#include "cli/explanation.hpp"
#include "cli/subcommands.hpp"
#include "cli/summaries.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::cli {
namespace {

struct ExplainFlags {
  QuestionOptions question;
  std::string format;
};

/// Each kind of row with its table, whose first columns are a name, its seconds and a percentage.
std::vector<std::pair<std::string, Table>> tables_of(const questions::Explanation& explanation) {
  const calibrate::Prediction& prediction = explanation.prediction;
  const double total = prediction.seconds;
  Table parts{{"critical path", "seconds", "percent"}};
  for (const double seconds : explanation.part_seconds)
    parts.rows.push_back(
        {std::string(model::part_names[parts.rows.size()]), seconds, percent(seconds / total)});
  parts.rows.push_back({"total", total, 100.0});
  Table doublings{{"with twice the", "seconds", "percent saved"}};
  for (const auto& [resource, seconds] : explanation.doublings)
    doublings.rows.push_back({resource, seconds, percent(1 - seconds / total)});
  Table efficiencies{{"efficiency", "seconds", "percent"}};
  for (const auto& [name, seconds, share] : explanation.efficiencies)
    efficiencies.rows.push_back({name, seconds, percent(share)});
  return {{"part", parts},
          {"phase", phase_table(prediction)},
          {"doubling", doublings},
          {"efficiency", efficiencies},
          {"kernel", kernel_table(prediction)},
          {"exposed", exposed_table(prediction)},
          {"call", call_table(prediction)},
          {"rank", rank_table(prediction)}};
}

Table table_of(const questions::Explanation& explanation) {
  Table all{{"kind", "name", "predicted_seconds", "percent", "factor", "tolerated", "kernel_calls",
             "kernel_seconds"}};
  for (const auto& [kind, table] : tables_of(explanation)) {
    for (const auto& row : table.rows) {
      const bool is_total = kind == "part" && &row == &table.rows.back();
      const bool is_kernel = kind == "kernel";
      all.rows.push_back({is_total ? "total" : kind,
                          row[0],
                          row[1],
                          row[2],
                          {},
                          {},
                          is_kernel ? row[3] : Cell(),
                          is_kernel ? row[4] : Cell()});
    }
  }
  if (const auto& found = explanation.parallelism) {
    for (const auto& [name, workers] :
         {std::pair("average", found->average), {"widest", found->widest}})
      all.rows.push_back({"parallelism", name, found->span_seconds, {}, workers, {}, {}, {}});
  }
  if (!explanation.tolerances) return all;
  constexpr double slowdown = questions::tolerated_slowdown;
  for (const auto& row : tolerance_table(*explanation.tolerances).rows)
    all.rows.push_back({"tolerance",
                        row[0],
                        (1 + slowdown) * explanation.prediction.seconds,
                        percent(slowdown),
                        row[1],
                        row[2],
                        {},
                        {}});
  return all;
}

std::string in_words(const model::AlgorithmInUse& used) {
  return fmt::format("{}: {} ({})", used.collective, used.algorithm, used.origin);
}

/// A library's kernel may have a name of hundreds of letters.
void shorten_name(std::vector<Cell>& row) {
  constexpr std::size_t longest = 60;
  if (auto* name = std::get_if<std::string>(&row.front());
      name != nullptr && name->size() > longest)
    *name = fmt::format("{:.{}}...", *name, longest - 3);
}

void print_for_people(const scenarios::Run& run, const questions::Explanation& explanation) {
  const calibrate::Prediction& prediction = explanation.prediction;
  fmt::print("{}\npredicted {:.4g} s, 90% interval {:.4g} to {:.4g} s ({})\n", describe(run),
             prediction.seconds, prediction.low_seconds, prediction.high_seconds,
             prediction.outcome.method);
  for (const model::AlgorithmInUse& used : prediction.outcome.algorithms)
    fmt::print("algorithm of {}\n", in_words(used));
  // Only the longest kernels, and the ranks and calls that wait longest, are shown.
  constexpr std::size_t most_rows = 10;
  auto tables = tables_of(explanation);
  std::swap(tables[0], tables[1]);  // The user's own phases come first.
  for (auto& [kind, table] : tables) {
    if (kind == "rank" || kind == "call" || kind == "kernel" || kind == "exposed")
      table.rows.resize(std::min(table.rows.size(), most_rows));
    if (kind == "kernel") std::ranges::for_each(table.rows, shorten_name);
    if (!table.rows.empty()) fmt::print("\n{}", formatted(table, "table"));
  }
  if (explanation.parallelism) fmt::print("\n{}\n", parallelism_in_words(*explanation.parallelism));
  if (explanation.tolerances) fmt::print("\n{}\n", tolerances_in_words(*explanation.tolerances));
  fmt::print("\n");
}

Table table_for_programs(const Question& question,
                         const std::vector<questions::Explanation>& explanations) {
  std::vector<Table> tables;
  for (const questions::Explanation& explanation : explanations) {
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
  const std::vector<Question> questions = read_questions(options.question, Alternatives::apart);
  std::vector<std::vector<questions::Explanation>> all;
  WarningTally warnings;
  for (const Question& question : questions) {
    all.push_back(question.session.explain(question));
    for (const questions::Explanation& explanation : all.back())
      warnings.add(explanation.prediction);
  }
  warnings.print();
  std::vector<Table> tables;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (options.format != "table") {
      tables.push_back(table_for_programs(questions[i], all[i]));
      continue;
    }
    for (std::size_t run = 0; run < all[i].size(); ++run) {
      if (questions.size() > 1) fmt::print("{}: ", questions[i].name);
      print_for_people(questions[i].runs[run], all[i][run]);
    }
  }
  if (!tables.empty()) print(stacked(tables), options.format);
}

}  // namespace

void add_explain(Command orrery) {
  const Command command = orrery.subcommand(
      "explain",
      "Split a predicted time into its causes, and say what doubling each resource would gain");
  auto& options = command.runs<ExplainFlags>(run);
  options.question.add_to(command);
  add_format_option(command, options.format);
  command.footer(
      "Example: orrery explain --model mi210 mi210-nbody --set nodes=64 --set runtime=mpp");
}

}  // namespace orrery::cli
