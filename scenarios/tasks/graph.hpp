#pragma once

#include "scenarios/tasks/trace.hpp"

namespace orrery::tasks {

/// A trace with its dependencies worked out, as StarPU would.
struct Graph {
  /// Throws InputError if it has no task that ran, or a cycle.
  explicit Graph(Trace read);

  /// Its entries include those that end reductions.
  Trace trace;
  /// The entries that some task needs, in the order in which they start if workers are unlimited
  /// and messages take no time. That also settles the order of tasks that commute.
  std::vector<Index> order;

  long tasks = 0;
  /// The time of all tasks, and of the program's own code between them.
  double task_seconds = 0;
  double host_seconds = 0;
  /// With unlimited workers: the time that it takes, and the most tasks that run at once.
  double span_seconds = 0;
  long width = 0;

  /// The mean number of tasks that then run at once.
  double parallelism() const { return span_seconds > 0 ? task_seconds / span_seconds : 1; }
};

}  // namespace orrery::tasks
