#include "cli/question.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/application_options.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scaling.hpp"
#include "scenarios/table/scenario.hpp"
#include "support/error.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using namespace scenarios;

Cell cell_of(std::string_view column, const std::string& text) {
  if (text.empty()) return {};
  const auto number =
      is_numeric_column(column) || column == "seconds" || column.starts_with(phase_prefix)
          ? to_number(text)
          : std::nullopt;
  return number ? Cell(TypedNumber{text, *number}) : Cell(text);
}

}  // namespace

std::vector<std::string> apply_to_platform(const std::vector<std::string>& settings,
                                           platforms::Platform& platform) {
  std::vector<std::string_view> keys(sweep_keys().begin(), sweep_keys().end());
  keys.insert(keys.end(), platforms::Platform::keys().begin(), platforms::Platform::keys().end());
  const std::vector<std::string> warned = platform.warnings();
  std::vector<std::string> remaining;
  for (const std::string& setting : settings) {
    const auto [key, value] = split_setting(setting);
    // ID.key is for one part of the platform.
    if (key.find('.') != std::string::npos) {
      platform = platform.with(key, value);
      continue;
    }
    const std::size_t index = index_of_name("key", key, keys);
    if (index < sweep_keys().size()) {
      remaining.push_back(setting);
    } else {
      platform = platform.with(keys[index], value);
    }
  }
  for (const std::string& warning : platform.warnings()) {
    if (std::ranges::count(warned, warning) == 0) warn(warning);
  }
  return remaining;
}

void QuestionOptions::add_to(Command command) {
  command.option("scenario", scenario_file, "A scenario (TOML) with the runs to ask about")
      .shown_as("FILE");
  command.option("--runs", runs_file, "A run table (CSV) in place of a scenario").shown_as("FILE");
  command.option("--model", model_file, "A model that fit or calibrate wrote").shown_as("FILE");
  add_application_option(command, application_files);
  command.option("--platform", platform_file, "A platform in place of the model's")
      .shown_as("FILE");
  command
      .option("--set", settings,
              "Change a column of the runs (nodes=8,16,32 sweeps it) or a key of the platform "
              "(bandwidth=2x)")
      .shown_as("KEY=VALUE");
  command.option("--rules", rules_file, "Which algorithms collectives use, in place of the model's")
      .shown_as("FILE");
  command.option("--seed", seed, "Of the simulated noise").within(0, 1e9);
  command.flag("--no-noise", without_noise, "Simulate without jitter or slow nodes");
}

void QuestionOptions::add_recording_to(Command command) {
  command.option("--recording", recording, "Replay what orrery record wrote, or an OTF2 trace")
      .shown_as("DIR");
}

bool QuestionOptions::names_runs() const {
  const auto sets_workload = [](const std::string& setting) {
    return bare_name(split_setting(setting).first) == "workload";
  };
  return !scenario_file.empty() || !runs_file.empty() ||
         std::ranges::any_of(settings, sets_workload);
}

std::vector<std::string> QuestionOptions::files() const {
  std::vector<std::string> all = application_files;
  all.insert(all.end(), {model_file, scenario_file, runs_file, platform_file, rules_file});
  return all;
}

model::Model read_model(const QuestionOptions& options) {
  std::optional<model::Model> fitted;
  if (!options.model_file.empty()) fitted = read_model(options.model_file);
  use_application_files(options.application_files, options.scenario_file);
  if (!fitted) {
    require(!applications_in_use().empty() && !options.platform_file.empty(),
            "--model is required; only an application file can do without, given a --platform");
    return {.platform = platforms::Platform::read(options.platform_file)};
  }
  for (const Described& kept : fitted->applications) {
    if (std::ranges::count(applications_in_use(), kept) > 0) continue;
    warn(
        fmt::format("the model was fitted with another description of {}; its costs are used by "
                    "the names of the phases",
                    name_of(kept.get())));
  }
  return *fitted;
}

model::Model read_model(const std::string& file) {
  model::Model model = model::read_model(file);
  for (const std::string& warning : model.warnings()) warn(warning);
  return model;
}

platforms::Platform read_platform(const std::string& file) {
  platforms::Platform platform = platforms::Platform::read(file);
  for (const std::string& warning : platform.warnings()) warn(warning);
  return platform;
}

std::vector<RunTable> read_tables(const std::vector<std::string>& files) {
  std::vector<RunTable> tables;
  for (const std::string& file : files) {
    for (const std::string& warning : tables.emplace_back(read_run_table(file)).warnings)
      warn(warning);
  }
  return tables;
}

Question read_question(const QuestionOptions& options, bool exact) {
  return read_question(options, read_model(options), exact);
}

Question read_question(const QuestionOptions& options, model::Model model, bool exact) {
  if ((!options.names_runs() && implied_application() == nullptr) ||
      (!options.scenario_file.empty() && !options.runs_file.empty())) {
    throw InputError(
        "give either a scenario, or --runs FILE, or the run itself with --set workload=... and "
        "more");
  }
  if (!options.rules_file.empty())
    model.costs.rules = replaced(model.costs.rules, read_rules(options.rules_file));
  Question question{
      model, options.platform_file.empty() ? model.platform : read_platform(options.platform_file),
      {},    {},
      {},    {}};
  const std::vector<std::string> settings = apply_to_platform(options.settings, question.platform);
  if (options.runs_file.empty() && options.scenario_file.empty()) {
    question.table = expanded({{.axes = {}, .line = 1}}, settings, "--set");
  } else if (options.runs_file.empty()) {
    Scenario scenario = read_scenario(options.scenario_file, settings);
    question.table = std::move(scenario.runs);
    question.title = scenario.title;
  } else {
    question.table = with_settings(read_run_table(options.runs_file, Cells::keep), settings);
  }
  const RunTable& table = question.table;
  for (const std::string& warning : table.warnings) warn(warning);
  if (table.rows.empty() || table.rows.size() > max_sweep_points) {
    throw InputError(fmt::format("{} has {} runs; ask about 1 to the limit of {} at once",
                                 table.file_name, table.rows.size(), max_sweep_points));
  }
  const auto seed = options.without_noise ? std::nullopt : std::optional(options.seed);
  question.fidelity = exact ? model::Fidelity::exact(seed) : model::Fidelity{.seed = seed};
  for (const Row& row : table.rows) {
    at_line(table.file_name, row.line,
            [&] { check_question(model, question.platform, row.run, question.fidelity); });
    question.runs.push_back(row.run);
  }
  return question;
}

std::vector<std::string> warnings_of(const std::vector<model::Prediction>& predictions) {
  std::map<std::string, long> counts;
  for (const model::Prediction& prediction : predictions) {
    for (const std::string& warning : prediction.warnings) ++counts[warning];
  }
  std::vector<std::string> warnings;
  for (const auto& [warning, count] : counts)
    warnings.push_back(fmt::format("{} of {} runs: {}", count, predictions.size(), warning));
  return warnings;
}

void print_warnings(const std::vector<model::Prediction>& predictions) {
  for (const std::string& warning : warnings_of(predictions)) warn(warning);
}

Table echo(const RunTable& table) {
  Table echoed{.columns = {}, .rows = std::vector<std::vector<Cell>>(table.rows.size())};
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& column = table.columns[i];
    const bool is_phase_answer =
        column.starts_with(predicted_phase_prefix) && !applications_in_use().empty();
    if (column.empty() || column == "origin" || is_phase_answer ||
        std::ranges::count(answer_columns(), column) > 0)
      continue;
    extend(echoed, {column},
           [&](std::size_t row) { return std::vector{cell_of(column, table.rows[row].cells[i])}; });
  }
  return echoed;
}

Table distinguishing_columns(const std::vector<Run>& runs, std::string_view always) {
  Table table{.columns = {}, .rows = std::vector<std::vector<Cell>>(runs.size())};
  for (const std::string_view column : run_columns()) {
    std::string seen;
    const bool differs = std::ranges::any_of(runs, [&](const Run& run) {
      const std::string text = column_text(run, column);
      if (seen.empty()) seen = text;
      return !text.empty() && text != seen;
    });
    if (!differs && column != always) continue;
    extend(table, {std::string(column)}, [&](std::size_t row) {
      return std::vector{cell_of(column, column_text(runs[row], column))};
    });
  }
  return table;
}

void add_answers(Table& table, const std::vector<Run>& runs,
                 const std::vector<model::Prediction>& predictions, const std::string& origin) {
  const std::vector<std::size_t> references = scaling_references(runs);
  std::vector<std::string> columns{"origin"};
  columns.insert(columns.end(), answer_columns().begin(), answer_columns().end());
  extend(table, columns, [&](std::size_t row) -> std::vector<Cell> {
    const model::Prediction& answer = predictions[row];
    const Scaling scaling = scaling_of(runs[row], answer.seconds, runs[references[row]],
                                       predictions[references[row]].seconds);
    return {origin,
            answer.seconds,
            answer.low_seconds,
            answer.high_seconds,
            scaling.speedup,
            scaling.efficiency,
            answer.correction,
            std::string(name_of(answer.basis)),
            answer.outcome.method,
            answer.fits ? Cell(*answer.fits ? "yes" : "no") : Cell()};
  });
}

void add_phase_answers(Table& table, const std::vector<model::Prediction>& predictions) {
  std::vector<std::string> phases;
  for (const model::Prediction& answer : predictions) {
    for (const model::PhaseOutcome& phase : answer.outcome.phases) {
      if (std::ranges::count(phases, phase.name) == 0) phases.push_back(phase.name);
    }
  }
  for (const std::string& name : phases) {
    extend(table, {std::string(predicted_phase_prefix) + name}, [&](std::size_t row) {
      const model::Outcome& outcome = predictions[row].outcome;
      const auto phase = std::ranges::find(outcome.phases, name, &model::PhaseOutcome::name);
      if (phase == outcome.phases.end()) return std::vector<Cell>(1);
      return std::vector<Cell>{phase->seconds * predictions[row].correction};
    });
  }
}

}  // namespace orrery::cli
