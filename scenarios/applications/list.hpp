#pragma once

#include <vector>

#include "scenarios/applications/cholesky.hpp"
#include "scenarios/applications/collectives.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::scenarios {

/// The first is the default.
inline std::vector<const Application*> built_in_applications() {
  using namespace applications;
  using enum CollectiveKind;
  return {nbody(),
          taskgraph(),
          pingpong(),
          stream(),
          flows(),
          force_kernel(),
          launch(),
          copy(),
          cholesky(),
          two_way_stream(),
          message_rate(),
          collective(barrier),
          collective(bcast),
          collective(reduce),
          collective(allreduce),
          collective(reduce_scatter),
          collective(allgather),
          collective(alltoall)};
}

}  // namespace orrery::scenarios
