#pragma once

#include <string>
#include <vector>

#include "support/outputs.hpp"

// Asking Slurm for nodes.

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

/// The salloc command to put before an srun outside any job. The job that srun would create has one
/// CPU per node if it overcommits, and even with --exclusive its ranks get only one CPU each. Those
/// `srun_arguments` that choose or size a job are passed on.
std::vector<std::string> salloc_words(long nodes, long gpus_per_node,
                                      const std::vector<std::string>& srun_arguments);

extern const FileKind sbatch_kind;

}  // namespace orrery::calibrate
