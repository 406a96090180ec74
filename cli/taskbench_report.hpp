#pragma once

#include <vector>

#include "scenarios/result.hpp"

namespace orrery::cli {

/// What Task Bench's flags say.
struct TaskBenchJob {
  /// As typed, before defaults are filled in.
  std::vector<scenarios::Run> graphs;
  long nodes_for_estimate = 0;
  long verbosity = 0;
};

/// Prints in Task Bench's own layout, so that scripts written for it can read it. Throws if the
/// run's count of tasks differs from the graphs'.
void print_taskbench_report(const TaskBenchJob& job, const scenarios::Result& result);

}  // namespace orrery::cli
