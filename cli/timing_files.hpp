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
  std::vector<std::string> files;
  std::optional<long> ranks_per_node;
  std::vector<std::string> pattern_files;

  /// Adds the positional files, --ranks-per-node and --log-patterns.
  void add_to(Command command);

  /// Prints the readers' warnings. Rows that name no workload get the implied application.
  std::vector<scenarios::RunTable> read() const;

  /// Throws InputError if rows that would count as repetitions are plainly of different problems.
  static void refuse_mixed_problems(std::span<const scenarios::RunTable> tables);
};

}  // namespace orrery::cli
