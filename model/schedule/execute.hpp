#pragma once

#include <vector>

#include "model/schedule/schedule.hpp"

namespace orrery::model {

struct Timing {
  double start_seconds = 0;
  double end_seconds = 0;
  /// What it waited for last: an input, or the operation ahead of it in a queue.
  Op cause = no_op;
  /// The transfer that began the busy spell of the link that held this one up longest.
  Op link_opener = no_op;
  bool took_alternative = false;
};

struct Execution {
  std::vector<Timing> timings;
  /// The longest that a transfer waited for a link.
  double longest_queue_seconds = 0;

  /// The operation whose cost and resource were used: itself, or its alternative.
  Op performed(Op op) const { return timings[op].took_alternative ? op + 1 : op; }
};

/// With SimGrid sharing the links between transfers.
Execution execute_on_simgrid(const Schedule& schedule, Network& network);

/// With transfers queueing for each link of SimGrid's routes. A busy link empties at the same time
/// either way, and this is some twenty times faster.
Execution execute_with_link_queues(const Schedule& schedule);

}  // namespace orrery::model
