#pragma once

#include <vector>

#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/blocks.hpp"
#include "scenarios/run.hpp"

namespace orrery::scenarios {

/// Task Bench's graphs as pure functions of (step, point); nothing is stored.
class TaskGraph {
 public:
  /// `run` is a completed taskgraph. `index` tells the graphs of one run apart, and seeds the
  /// random pattern and the imbalance.
  explicit TaskGraph(Run run, long index = 0);

  const Run& run() const { return run_; }
  long index() const { return index_; }
  long steps() const { return run_.steps; }
  long width() const { return width_; }

  /// The points that have a task at this step; none outside the run.
  Range live_points(long step) const;

  /// Replaces `points` with those of step - 1 that this task reads: ascending, each once.
  void inputs(long step, long point, std::vector<long>& points) const;

  /// Replaces `points` with those of step + 1 that read this task: ascending, each once.
  void consumers(long step, long point, std::vector<long>& points) const;

  /// The number of steps after which the dependencies repeat.
  long period() const;

  /// The number of steps in which live_points() changes, at the start and the end together.
  long transient_steps() const;

  /// The iterations of this task's kernel. They differ between tasks under load_imbalance.
  long iterations(long step, long point) const;

  /// Flops and bytes, counted as Task Bench does.
  long flops(long step, long point) const;
  long memory_bytes() const;

 private:
  void neighbours(long step, long point, bool upstream, std::vector<long>& points) const;

  Run run_;
  long index_;
  // Every task needs these arguments, so they are looked up once.
  long width_ = run_[arguments::width];
  Pattern pattern_ = run_[arguments::pattern];
  long radix_ = run_[arguments::radix];
  long period_ = run_[arguments::period];
  double fraction_ = run_[arguments::fraction];
  GraphKernel kernel_ = run_[arguments::kernel];
  long iterations_ = run_[arguments::iterations];
  double imbalance_ = run_[arguments::imbalance];
};

/// What Task Bench's report counts.
struct GraphTotals {
  long tasks = 0;
  long dependencies = 0;
  long flops = 0;
  long memory_bytes = 0;
};

GraphTotals totals_of(const TaskGraph& graph);

}  // namespace orrery::scenarios
