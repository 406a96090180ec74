#include "questions/timing_files.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "platforms/platform.hpp"
#include "scenarios/logs/timings.hpp"
#include "support/progress.hpp"
#include "support/require.hpp"

namespace orrery::questions {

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

}  // namespace orrery::questions
