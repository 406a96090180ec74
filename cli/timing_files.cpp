#include "cli/timing_files.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "platforms/platform.hpp"
#include "scenarios/logs/timings.hpp"
#include "scenarios/table/pooling.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"

namespace orrery::cli {

void TimingFiles::add_to(Command command) {
  command.option("runs", files, "Timings: run tables, sacct's output or programs' logs")
      .required()
      .shown_as("FILE");
  command
      .option("--ranks-per-node", ranks_per_node,
              "The MPI ranks of a node, for files that do not say")
      .within(1, 1024);
  command
      .option("--log-patterns", pattern_files, "A file that says how to read more programs' logs")
      .shown_as("FILE");
  command.option("--only", only, "Read only the rows with this value, such as JobName=water")
      .shown_as("COLUMN=VALUE");
  command.option("--ignore-column", ignored_columns, "Read the files as if they lacked this column")
      .shown_as("COLUMN");
}

std::vector<scenarios::RunTable> TimingFiles::read() const {
  std::vector<scenarios::RunTable> tables = scenarios::read_timings(
      files, pattern_files, {ranks_per_node, only, ignored_columns}, platforms::Platform::keys());
  for (const scenarios::RunTable& table : tables) {
    for (const std::string& warning : table.warnings) warn(warning);
  }
  if (std::ranges::all_of(tables, [](const auto& table) { return table.rows.empty(); })) {
    require(only.empty(), "no row has {}; give --only a value as the files spell it",
            fmt::join(only, " and "));
  } else {
    // A file that was skipped whole must not speak for the others' unit or program.
    std::erase_if(tables, [](const scenarios::RunTable& table) {
      return table.rows.empty() && (table.is_foreign || table.columns.empty());
    });
  }
  return tables;
}

void TimingFiles::refuse_mixed_problems(std::span<const scenarios::RunTable> tables) {
  scenarios::refuse_mixed_labels(tables);
}

}  // namespace orrery::cli
