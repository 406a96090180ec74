#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "scenarios/table/run_table.hpp"

namespace orrery::cli {

/// The files that hold timings: run tables, sacct's output and programs' logs.
struct TimingFiles {
  std::vector<std::string> files{};
  std::optional<long> ranks_per_node{};
  std::vector<std::string> pattern_files{};
  std::vector<std::string> only{};
  std::vector<std::string> ignored_columns{};

  /// Adds the positional files, --ranks-per-node, --log-patterns, --only and --ignore-column.
  void add_to(Command command);

  /// Prints the readers' warnings. Rows that name no workload get the implied application. Those
  /// from a log have all its phases, whether or not the application names them.
  std::vector<scenarios::RunTable> read() const;

  /// Throws InputError if rows that would count as repetitions are plainly of different problems.
  static void refuse_mixed_problems(std::span<const scenarios::RunTable> tables);
};

}  // namespace orrery::cli
