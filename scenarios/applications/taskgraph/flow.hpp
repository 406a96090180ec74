#pragma once

#include <memory>

#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/forms/task_flow.hpp"

namespace orrery::scenarios {

/// The scalars of a task. Its operands are its output, its inputs in order, and
/// any scratch space.
struct GraphScalars {
  long graph;
  long point;
  /// The total number of points in all earlier graphs.
  long points_before;
  GraphKernel kernel;
  long iterations;
  long samples;
  long output_bytes;
  long scratch_bytes;

  /// A point has one output for even steps and one for odd steps.
  Handle output_of(long step, long of_point) const {
    return 2 * (points_before + of_point) + step % 2;
  }
  long point_of(Handle output) const { return output / 2 - points_before; }
};

/// The graphs of the run and of its companions. Each owner has a block of each graph's points.
std::unique_ptr<TaskFlow> graph_flow(const Instance& instance);

}  // namespace orrery::scenarios
