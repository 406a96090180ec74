#pragma once

#include "scenarios/run.hpp"

namespace orrery::scenarios {

/// What a timing says of the job that it ran in. Each count is 0 where it is not stated.
struct JobCounts {
  long nodes = 0;
  long ranks = 0;
  long cores = 0;
  long gpus = 0;
  long ranks_per_node = 0;
  long cores_per_node = 0;
  long gpus_per_node = 0;
  long threads_per_rank = 0;
};

struct JobLayout {
  long nodes = 0;
  /// These two are 0 where nothing says.
  long ranks_per_node = 0;
  long workers_per_node = 0;
};

/// Where no ranks are stated, each GPU or each team of threads has one. `usual_ranks_per_node` is
/// from --ranks-per-node, or 0. Throws InputError if the nodes cannot be known.
JobLayout layout_of(const JobCounts& counts, long usual_ranks_per_node, DeviceKind device);

}  // namespace orrery::scenarios
