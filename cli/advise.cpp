#include "questions/advise.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/answers.hpp"
#include "cli/subcommands.hpp"
#include "questions/screening.hpp"
#include "questions/timings_alone.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/sweep.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using model::Quantity;

/// In the order of Quantity.
const std::vector<std::string> quantity_names{"time", "node-hours", "energy", "cost"};

/// Advice is a few rows, which their warnings must not bury.
constexpr std::size_t most_warning_lines = 5;

struct AdviseFlags {
  QuestionOptions question;
  model::Constraints constraints;
  std::vector<std::string> minimised;
  bool as_given = false;
  std::string format;
};

const Question& question_of(const model::Advice& advice, const std::vector<Answers>& all) {
  for (const Answers& answers : all) {
    if (advice.choice != nullptr && advice.choice->platform == &answers.question.platform)
      return answers.question;
  }
  return all.front().question;
}

Table table_of(const std::vector<model::Advice>& list, const std::vector<Answers>& all,
               const AdviseFlags& options) {
  const bool for_programs = options.format != "table";
  Table table{.columns = {}, .rows = std::vector<std::vector<Cell>>(list.size())};
  // `cells` gives the cells of a row that has a choice. Other rows are left blank.
  const auto add = [&](const std::vector<std::string>& columns, const auto& cells) {
    extend(table, columns, [&](std::size_t row) {
      std::vector<Cell> own;
      if (list[row].choice != nullptr) own = cells(list[row], *list[row].choice->prediction);
      own.resize(columns.size());
      return own;
    });
  };
  const auto add_quantity = [&](const char* column, Quantity quantity) {
    add({column},
        [&](const auto&, const auto& answer) { return cells_of(answer.estimate_of(quantity)); });
  };
  const auto add_alternative_name = [&] {
    add({"alternative"}, [&](const auto& advice, const auto&) {
      return std::vector<Cell>{question_of(advice, all).alternative.name};
    });
  };
  extend(table, {"question", "choice"}, [&](std::size_t row) {
    return std::vector<Cell>{list[row].question,
                             list[row].choice ? model::choices_of(list[row].choice->run) : "none"};
  });
  if (!for_programs && all.size() > 1) add_alternative_name();
  add({"nodes"},
      [](const auto& advice, const auto&) { return std::vector<Cell>{advice.choice->run.nodes}; });
  add({"predicted_seconds", "low_seconds", "high_seconds"}, [](const auto&, const auto& answer) {
    return std::vector<Cell>{answer.seconds, answer.low_seconds, answer.high_seconds};
  });
  add_quantity("node_hours", Quantity::node_hours);
  if (!for_programs && !options.minimised.empty()) {
    add_quantity("kwh", Quantity::energy);
    add_quantity("cost", Quantity::cost);
  }
  add({"efficiency", "basis"}, [](const auto& advice, const auto& answer) {
    return std::vector<Cell>{advice.efficiency, std::string(name_of(answer.basis))};
  });
  extend(table, {"verdict", "remark"}, [&](std::size_t row) {
    const model::Advice& advice = list[row];
    return std::vector<Cell>{advice.choice == nullptr ? "none"
                             : advice.certain         ? "clear"
                                                      : "cannot tell",
                             advice.remark};
  });
  if (!for_programs) return table;
  add_alternative_name();
  add_quantity("kwh", Quantity::energy);
  add_quantity("cost", Quantity::cost);
  extend(table, provenance_columns(), [&](std::size_t row) {
    return provenance_of(question_of(list[row], all),
                         list[row].choice ? list[row].choice->prediction : nullptr);
  });
  return table;
}

model::Constraints constraints_of(const AdviseFlags& options) {
  model::Constraints constraints = options.constraints;
  for (const std::string& typed : options.minimised) {
    const auto name = std::ranges::find(quantity_names, bare_name(typed), bare_name);
    require(name != quantity_names.end(), "--minimise {} is unknown; give one of {}", typed,
            fmt::join(quantity_names, ", "));
    constraints.minimised.push_back(static_cast<Quantity>(name - quantity_names.begin()));
  }
  return constraints;
}

void require_quantities(const Answers& answers, const model::Constraints& constraints) {
  for (const Quantity quantity : constraints.minimised) {
    if (quantity >= Quantity::energy &&
        std::ranges::any_of(answers.question.runs, &scenarios::Run::is_timings_alone))
      model::refuse_for_timings_alone("energy or cost");
    require(std::ranges::all_of(
                answers.predictions,
                [&](const auto& each) { return each.consumption[quantity].has_value(); }),
            "{} states no {}", answers.question.alternative.name,
            quantity == Quantity::cost
                ? "price; set node_hour_price, or node_price and lifetime_years"
                : "watts for these runs; set idle_watts and busy_watts, or for GPUs gpu_idle_watts "
                  "and gpu_busy_watts");
  }
}

void run(const AdviseFlags& options) {
  const model::Constraints constraints = constraints_of(options);
  std::vector<Question> questions = read_questions(options.question);
  const std::vector<scenarios::Run> runs =
      options.as_given ? questions.front().runs : model::alternatives_to(questions.front().runs);
  require(runs.size() * questions.size() <= scenarios::max_sweep_points,
          "with their alternatives these are {} runs, past the limit of {}; ask about fewer, or "
          "pass --as-given",
          runs.size() * questions.size(), scenarios::max_sweep_points);
  std::vector<Answers> all;
  for (Question& question : questions) {
    question.runs = runs;
    all.push_back({question, screen(question.model, question.platform, runs, question.fidelity)});
  }
  std::vector<scenarios::Run> problems;
  std::map<std::string, std::vector<model::Candidate>> candidates;
  std::vector<model::Candidate> everything;
  std::map<const platforms::Platform*, std::string> names;
  for (const Answers& answers : all) {
    require_quantities(answers, constraints);
    if (all.size() > 1) names[&answers.question.platform] = answers.question.alternative.name;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const scenarios::Run problem = model::problem_of(runs[i]);
      auto& list = candidates[describe(problem)];
      if (list.empty()) problems.push_back(problem);
      list.push_back(everything.emplace_back(answers.candidate(i)));
    }
  }
  const model::TimeRatio ratio = model::paired_ratios(all.front().question.model);
  const model::References references(everything);
  std::vector<std::vector<model::Advice>> lists;
  std::set<const model::Prediction*> chosen;
  // Chosen runs, and those that they are set against, are simulated in full, as by `predict`. That
  // may in turn change the choice.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    lists.clear();
    chosen.clear();
    std::set<const model::Prediction*> wanted;
    for (const scenarios::Run& problem : problems) {
      for (const model::Advice& advice : lists.emplace_back(
               advise(candidates[describe(problem)], references, constraints, ratio, names))) {
        if (advice.choice == nullptr) continue;
        chosen.insert(advice.choice->prediction);
        wanted.insert(
            {advice.choice->prediction, references.of(*advice.choice).prediction, advice.beyond});
      }
    }
    for (auto& [question, predictions] : all) {
      has_changed |= refine(question.model, question.platform, runs, question.fidelity, predictions,
                            [&](const model::Prediction& each) { return wanted.contains(&each); });
    }
  }
  std::vector<Table> tables;
  for (const auto& list : lists) tables.push_back(table_of(list, all, options));
  WarningTally warnings(!constraints.minimised.empty());
  for (const model::Prediction* prediction : chosen) warnings.add(*prediction);
  (chosen.empty() ? warnings.add(all) : warnings).print(most_warning_lines);
  print(nested(distinguishing_columns(problems, ""), tables), options.format);
}

}  // namespace

void add_advise(Command orrery) {
  const auto options = std::make_shared<AdviseFlags>();
  const Command command = orrery.subcommand("advise",
                                            "Find the runtime, options, node count and platform "
                                            "with the least time, node-hours, energy or cost");
  options->question.add_to(command);
  command
      .option("--deadline", options->constraints.deadline_seconds,
              "Consider only choices whose whole 90% interval is within this time")
      .within(0, 1e12)
      .shown_as("SECONDS");
  command
      .option("--min-efficiency", options->constraints.least_efficiency,
              "Consider only choices with at least this parallel efficiency, from 0 to 1")
      .within(0, 1);
  command
      .option("--minimise,--minimize", options->minimised,
              "What to minimise: time, node-hours, energy or cost (default: time and node-hours, "
              "and also say where scaling stops)")
      .shown_as("WHAT");
  command.flag("--as-given", options->as_given,
               "Compare only the scenario's own runs, and add no runtimes or options");
  add_format_option(command, options->format);
  command.footer(
      "Example: orrery advise --model mi210 mi210-nbody --deadline 3 --min-efficiency 0.5");
  command.on_run([options] { run(*options); });
}

}  // namespace orrery::cli
