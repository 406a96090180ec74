#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "scenarios/table/run_table.hpp"

namespace orrery::scenarios {

/// Brings a stored table up to date as it is read. Orrery has gained columns since release 4f423c9,
/// and a table from before may use such a name, or a similar one, for a column of its own.
class TableUpgrade {
 public:
  explicit TableUpgrade(RunTable& table) : table_(table) {}

  /// Release f08acc4 wrote orrery_cost beside a user's column cost. These become cost and
  /// input_cost.
  static void rename(std::vector<std::string>& header);

  /// Whether the table's column at `index`, which looks like a misspelt `meant`, may be its own.
  bool excuses(std::size_t index, std::string_view meant);

  /// The row without the cells that are the user's own notes on a measurement. Throws InputError if
  /// a cell shows that an excused column is misspelt after all.
  std::span<const std::string> row(std::span<const std::string> cells);

  /// Measurements whose `cores` or `gpus` vary count what each run used, and set no platform.
  void finish();

 private:
  void warn_of(const std::string& column);

  RunTable& table_;
  std::vector<std::pair<std::size_t, std::string_view>> lookalikes_;
  /// The columns that may hold such notes, found at the first row.
  std::optional<std::vector<std::size_t>> doubtful_;
  std::vector<std::string> cells_;
  std::set<std::string> warned_;
};

}  // namespace orrery::scenarios
