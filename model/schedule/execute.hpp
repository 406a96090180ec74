#pragma once

#include <vector>

#include "model/schedule/schedule.hpp"

namespace orrery::model {

struct Timing {
  double start_seconds = 0;
  double end_seconds = 0;
  /// What it waited for last: an input, or the operation ahead of it in a queue.
  Op cause = no_op;
  /// If this transfer ended a link's busy period, the transfer that began it.
  Op link_opener = no_op;
  bool took_alternative = false;
  /// Whether it is a transfer that was slowed by sharing a link.
  bool was_slowed = false;
  /// Whether it is a transfer whose latency passed while the one ahead of it still flowed.
  bool was_queued = false;
};

struct Execution {
  std::vector<Timing> timings;

  /// The operation whose cost and resource were used: itself, or its alternative.
  Op performed(Op op) const { return timings[op].took_alternative ? op + 1 : op; }
};

/// What shares the network's links between transfers.
enum class Sharing : std::uint8_t {
  /// SimGrid, if the run can be folded enough for it.
  automatic,
  simgrid,
  fair
};

/// Times a schedule, with SimGrid sharing the network's links between transfers.
Execution execute_on_simgrid(const Schedule& schedule, Network& network);

/// The same with FairSharing in place of SimGrid, which is many times quicker.
Execution execute_with_fair_sharing(const Schedule& schedule);

}  // namespace orrery::model
