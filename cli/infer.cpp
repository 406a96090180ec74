#include "calibrate/infer/infer.hpp"

#include <cmath>

#include <fmt/format.h>

#include "cli/subcommands.hpp"
#include "cli/table.hpp"
#include "support/outputs.hpp"
#include "support/progress.hpp"

namespace orrery::cli {
namespace {

using calibrate::StepAmounts;

struct InferFlags {
  std::vector<std::string> folders;
  std::string application_file;
  std::string runs_file;
  bool force = false;
  std::string format;
};

Table table_of(const calibrate::Inference& inference) {
  Table table{.columns = {"recording", "ranks", "grid", "steps", "status", "messages",
                          "message_bytes", "computing_seconds", "messages_error_percent",
                          "bytes_error_percent", "computing_error_percent", "start_up_seconds",
                          "time_error_percent"}};
  const auto add = [&](const calibrate::InferredRun& run, const char* status,
                       const StepAmounts& described, const Cell& time_error) {
    const auto error = [&](double StepAmounts::* amount) {
      return percent(calibrate::relative_error(described.*amount, run.measured.*amount));
    };
    table.rows.push_back({run.recording, run.ranks, run.grid, run.steps, status,
                          run.measured.messages, std::lround(run.measured.bytes),
                          run.measured.computing_seconds, error(&StepAmounts::messages),
                          error(&StepAmounts::bytes), error(&StepAmounts::computing_seconds),
                          run.start_up_seconds, time_error});
  };
  for (auto run = inference.runs.rbegin(); run != inference.runs.rend(); ++run)
    add(*run, "fitted", run->described, {});
  if (const auto& left_out = inference.left_out)
    add(inference.runs.front(), "held out", left_out->described, percent(left_out->time_error));
  return table;
}

void run(const InferFlags& options) {
  namespace fs = std::filesystem;
  std::vector<recording::Recording> recordings;
  for (const std::string& folder : options.folders)
    recordings.push_back(recording::read_recording(folder));
  const calibrate::Inference inference =
      calibrate::infer_application(recordings, fs::path(options.application_file).stem());
  Outputs({}, options.force)
      .write({{options.application_file, {"an application file"}, inference.application},
              {options.runs_file, {"a table of timings"}, inference.timings}});
  if (options.format == "table")
    fmt::print(
        "Measured in the mean step: all ranks' messages and bytes, and the mean rank's computing. "
        "Then its computing outside the steps. The errors are the description's.\n\n");
  print(table_of(inference), options.format);
  for (const std::string& warning : inference.caveats) warn(warning);
  fmt::print(stderr, "wrote {} and {}\n", options.application_file, options.runs_file);
}

}  // namespace

void add_infer(Command orrery) {
  const Command command = orrery.subcommand(
      "infer", "Write an application file and timings from recordings of several sizes");
  auto& options = command.runs<InferFlags>(run);
  command
      .option(
          "recordings DIR", options.folders,
          "Folders that orrery record wrote, at three sizes or more, or one of a data-parallel job")
      .required();
  command.option("--out FILE", options.application_file, "The application file to write")
      .required();
  command.option("--runs FILE", options.runs_file, "The table of timings to write").required();
  command.force_flag(options.force);
  add_format_option(command, options.format);
  command.footer("Example: orrery infer run-8 run-16 run-27 --out heat.toml --runs timings.csv");
}

}  // namespace orrery::cli
