#pragma once

#include <algorithm>
#include <vector>

#include "model/schedule/schedule.hpp"

namespace orrery::model {

/// The current value of one of a flow's handles.
struct Version {
  /// The task that wrote it; no_op for the initial value.
  Op writer = no_op;
  /// Where it was copied to, and when it arrived there.
  std::vector<std::pair<long, Op>> replicas;

  /// The operation that brought the value to `holder`; no_op if it has not been copied there.
  Op replica_at(long holder) const {
    const auto found = std::find_if(replicas.rbegin(), replicas.rend(),
                                    [&](const auto& replica) { return replica.first == holder; });
    return found == replicas.rend() ? no_op : found->second;
  }

  void overwrite(Op task) {
    writer = task;
    replicas.clear();
  }
};

}  // namespace orrery::model
