#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/result.hpp"

namespace orrery::calibrate {

/// How a run's tasks were spread over its cores or GPUs.
struct Balance {
  /// The number of tasks on each worker, node by node.
  std::vector<long> tasks;
  /// The mean over the largest: 1 if all did the same, and 1/N if one of N did everything.
  double evenness = 1;
  /// The workers that had less than a quarter of the tasks that an even distribution gives them.
  long idle_workers = 0;

  /// Such as "3 of 4 GPUs stood idle (tasks on each: 305, 5, 5, 5)".
  std::string idleness(const scenarios::Run& run) const;
};

/// Nothing for a probe, or where no worker had a task.
std::optional<Balance> balance_of(const scenarios::Run& run, const scenarios::Result& result);

}  // namespace orrery::calibrate
