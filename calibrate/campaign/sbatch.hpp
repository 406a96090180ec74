#pragma once

#include <string>
#include <vector>

namespace orrery::calibrate {

struct BatchJob {
  long nodes = 1;
  long gpus_per_node = 0;
  double expected_seconds = 0;
  /// The `orrery` command that the job runs, in the current folder.
  std::vector<std::string> command{};
};

/// A script for sbatch that asks for whole nodes, and for enough time.
std::string sbatch_script(const BatchJob& job);

}  // namespace orrery::calibrate
