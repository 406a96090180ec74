#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/table/run_table.hpp"

namespace orrery::questions {

/// The files that hold timings: run tables, sacct's output and programs' logs.
struct TimingFiles {
  std::vector<std::string> files{};
  std::optional<long> ranks_per_node{};
  std::vector<std::string> pattern_files{};
  std::vector<std::string> only{};
  std::vector<std::string> ignored_columns{};

  /// Passes the readers' warnings to `warn`. Rows that name no workload get the implied
  /// application. Those from a log have all its phases, whether or not the application names them.
  std::vector<scenarios::RunTable> read() const;
};

}  // namespace orrery::questions
