#include <algorithm>
#include <utility>

#include "cli/answers.hpp"
#include "cli/subcommands.hpp"
#include "emulate/engine.hpp"
#include "model/timings_alone.hpp"
#include "support/error.hpp"
#include "support/installed.hpp"

namespace orrery::cli {
namespace {

struct PredictFlags {
  QuestionOptions question;
  std::string trace_file;
  bool force = false;
  std::string format;
};

/// Replaces each simulated time by that of the real program, run inside SimGrid.
void emulate(const Question& question, std::vector<calibrate::Prediction>& predictions) {
  if (std::ranges::any_of(question.runs, &scenarios::Run::is_timings_alone))
    model::refuse_for_timings_alone("the calls that an emulation would run");
  if (question.runs.front().is_recorded() || question.runs.front().is_recorded_graph())
    throw InputError("a recording has no program to emulate; use --engine exact, or leave it out");
  const std::vector<model::emulate::Emulation> emulations =
      model::emulate::emulate_all(question.model().costs, question.platform, question.runs,
                                  question.fidelity.seed, installed_path(ORRERY_PROGRAM_DIR));
  for (std::size_t row = 0; row < predictions.size(); ++row) {
    calibrate::Prediction& answer = predictions[row];
    const double ratio = emulations[row].seconds / answer.outcome.seconds;
    answer.seconds *= ratio;
    answer.low_seconds *= ratio;
    answer.high_seconds *= ratio;
    const bool starpu = question.runs[row].runtime == scenarios::Runtime::starpu;
    answer.outcome.method = starpu ? "starpu-simgrid" : "smpi";
  }
}

/// `table` has the rows of one question after those of another.
Table in_asked_order(const Table& table, const std::vector<Answers>& all) {
  Table ordered = table;
  auto row = table.rows.begin();
  for (const Answers& answers : all) {
    for (const std::size_t position : answers.question.positions) ordered.rows[position] = *row++;
  }
  return ordered;
}

void run(const PredictFlags& options) {
  if (!options.trace_file.empty())
    Outputs(options.question.files(), options.force).claim(options.trace_file, predicted_timeline);
  const bool emulated = options.question.engine == "emulate";
  if (emulated && !options.trace_file.empty()) {
    throw InputError("--engine emulate draws no timeline; use --trace with --engine exact");
  }
  std::vector<Question> questions = read_questions(options.question, Alternatives::apart);
  const bool with_timeline = questions.front().fidelity.with_timeline = !options.trace_file.empty();
  if (with_timeline && questions.size() * questions.front().runs.size() > 1) {
    throw InputError("--trace draws one run; choose it with --set, such as --set nodes=8");
  }
  std::vector<Answers> all;
  for (const Question& question : questions) {
    all.push_back({question, question.session.predict(question)});
    if (emulated) emulate(question, all.back().predictions);
  }
  WarningTally().add(all).print();
  if (with_timeline)
    write_timeline(options.trace_file, all.front().predictions.front().outcome.timeline);

  // A table shows only the columns that differ between rows; CSV and JSON echo every column.
  const bool for_programs = options.format != "table";
  std::vector<scenarios::Run> runs;
  for (const Answers& answers : all)
    std::ranges::copy(answers.question.runs, std::back_inserter(runs));
  const Table differing = distinguishing_columns(runs);
  auto next_row = differing.rows.begin();
  std::vector<Table> tables;
  for (const Answers& answers : all) {
    const auto& [question, predictions] = answers;
    const auto first_row = std::exchange(next_row, next_row + std::ssize(question.runs));
    Table& table = tables.emplace_back(
        for_programs ? echo(question.table) : Table{differing.columns, {first_row, next_row}});
    if (!for_programs && all.size() > 1) add_alternative(table, question);
    add_answers(table, question.runs, predictions, emulated ? "emulated" : "predicted");
    // An emulation times only the whole run.
    if (!emulated) add_phase_answers(table, predictions);
    if (!for_programs) continue;
    add_alternative(table, question);
    add_consumption(table, predictions, true);
    add_provenance(table, answers);
  }
  print(all.size() > 1 ? in_asked_order(stacked(tables), all) : tables.front(), options.format);
}

}  // namespace

void add_predict(Command orrery) {
  const Command command = orrery.subcommand("predict", "Predict runs, each with a 90% interval");
  auto& options = command.runs<PredictFlags>(run);
  options.question.add_to(command, true);
  command.option("--trace FILE", options.trace_file,
                 "Write the run's timeline: .json for Perfetto, or .paje");
  command.force_flag(options.force);
  add_format_option(command, options.format);
  command.footer(
      "Example: orrery predict --model model.json strong.toml --set nodes=16,64,256 --set "
      "bandwidth=400Gbps");
}

}  // namespace orrery::cli
