#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/table.hpp"
#include "model/questions/predict.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::cli {

/// The options of every command that asks a model about runs.
struct QuestionOptions {
  std::string model_file;
  std::string scenario_file;
  std::string runs_file;
  std::string platform_file;
  std::string rules_file;
  std::string recording;
  std::vector<std::string> application_files;
  std::vector<std::string> settings;
  long seed = 1;
  bool without_noise = false;

  void add_to(Command command);
  void add_recording_to(Command command);

  /// By a file, or by settings that include the workload.
  bool names_runs() const;

  /// All that are named, for a command that must not overwrite them.
  std::vector<std::string> files() const;
};

struct Question {
  model::Model model;
  /// The model's or the one that was given, with the settings applied.
  platforms::Platform platform;
  scenarios::RunTable table;
  std::vector<scenarios::Run> runs;
  model::Fidelity fidelity;
  std::string title;
};

/// The model with its applications in use, and then those that were given. Without a model file it
/// is the platform with all costs assumed.
model::Model read_model(const QuestionOptions& options);

/// Applies the settings that are the platform's, and returns the runs'. `nodes` is the runs'.
std::vector<std::string> apply_to_platform(const std::vector<std::string>& settings,
                                           platforms::Platform& platform);

/// Reads the files, and refuses with its line a run that cannot be predicted.
Question read_question(const QuestionOptions& options, bool exact = false);
Question read_question(const QuestionOptions& options, model::Model model, bool exact = false);

/// Reads a model, and prints its warnings.
model::Model read_model(const std::string& file);

/// Reads a platform, and prints its warnings.
platforms::Platform read_platform(const std::string& file);

/// Reads run tables, and prints their warnings.
std::vector<scenarios::RunTable> read_tables(const std::vector<std::string>& files);

/// Each different warning once, with the number of runs that it is about.
std::vector<std::string> warnings_of(const std::vector<model::Prediction>& predictions);
void print_warnings(const std::vector<model::Prediction>& predictions);

/// The runs' columns as they were typed, less any answers of an earlier prediction.
Table echo(const scenarios::RunTable& table);

/// The columns in which runs differ, and the one named `always`.
Table distinguishing_columns(const std::vector<scenarios::Run>& runs,
                             std::string_view always = "nodes");

/// Adds the columns that `predict` answers with.
void add_answers(Table& table, const std::vector<scenarios::Run>& runs,
                 const std::vector<model::Prediction>& predictions, const std::string& origin);

/// Adds predicted_seconds_NAME for the phases and groups of described applications.
void add_phase_answers(Table& table, const std::vector<model::Prediction>& predictions);

}  // namespace orrery::cli
