#include "scenarios/logs/timings.hpp"

#include <algorithm>

#include "scenarios/logs/program_log.hpp"
#include "scenarios/table/pooling.hpp"
#include "support/files.hpp"

namespace orrery::scenarios {

std::vector<RunTable> read_timings(std::span<const std::string> files,
                                   std::span<const std::string> pattern_files,
                                   const TimingOptions& options,
                                   std::span<const std::string_view> platform_keys) {
  const std::vector<ProgramPatterns> programs = read_log_patterns(pattern_files);
  const TableContext context{.platform_keys = platform_keys, .timings = &options};
  std::vector<RunTable> tables;
  std::vector<std::string> unknown_files;
  for (const std::string& file : files) {
    const std::string text = read_file(file, max_table_bytes);
    auto log = is_run_table(text) ? std::nullopt : parse_program_log(text, file, programs, options);
    if (log) {
      tables.push_back(std::move(*log));
    } else if (files.size() == 1 || has_header(text, context)) {
      tables.push_back(parse_run_table(text, file, Cells::drop, context));
    } else {
      unknown_files.push_back(file);
    }
  }
  const bool has_logs =
      std::ranges::any_of(tables, [](const RunTable& table) { return !table.program.empty(); });
  for (const std::string& file : unknown_files) {
    // Among logs, it is the output of a job that failed before the program started.
    tables.push_back(
        has_logs ? RunTable{.file_name = file,
                            .warnings = {file + ": skipped this file, in which no run starts"}}
                 : read_run_table(file, Cells::drop, context));
  }
  refuse_mixed_kinds(tables);
  if (std::ranges::any_of(tables, &RunTable::is_foreign)) refuse_mixed_labels(tables);
  return tables;
}

}  // namespace orrery::scenarios
