#pragma once

#include <vector>

#include "real/launches.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/result.hpp"

namespace orrery::real {

/// Every graph of a request, numbered from 0.
std::vector<scenarios::TaskGraph> graphs_of(const scenarios::Request& request);

/// The task without its buffers, which the runtime fills in.
GraphTask task_at(const scenarios::TaskGraph& graph, long step, long point);

/// A warm-up runs the graph's first steps, enough to open its connections, with short kernels.
long warm_up_steps(const scenarios::TaskGraph& graph);
GraphTask warm_up_task_at(const scenarios::TaskGraph& graph, long step, long point);

}  // namespace orrery::real
