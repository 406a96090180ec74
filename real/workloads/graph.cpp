#include "real/workloads/graph.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "real/workloads/stamp.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::real {

using scenarios::TaskGraph;

std::vector<TaskGraph> graphs_of(const scenarios::Request& request) {
  std::vector<TaskGraph> graphs;
  const auto add = [&](const scenarios::Run& run) {
    for (long copy = 0; copy < run[scenarios::arguments::graphs]; ++copy)
      graphs.emplace_back(run, std::ssize(graphs));
  };
  add(request.run);
  std::ranges::for_each(request.companions, add);
  return graphs;
}

GraphTask task_at(const TaskGraph& graph, long step, long point) {
  const scenarios::Run& run = graph.run();
  return {.graph = graph.index(),
          .step = step,
          .point = point,
          .kernel = run[scenarios::arguments::kernel],
          .iterations = graph.iterations(step, point),
          .samples = run[scenarios::arguments::samples],
          .output_bytes = run[scenarios::arguments::output_bytes],
          .scratch_bytes = run[scenarios::arguments::scratch_bytes]};
}

long warm_up_steps(const TaskGraph& graph) {
  constexpr long most_steps = 32;
  return std::min({graph.steps(), 1 + graph.period() + graph.transient_steps(), most_steps});
}

GraphTask warm_up_task_at(const TaskGraph& graph, long step, long point) {
  GraphTask task = task_at(graph, step, point);
  task.iterations = warm_up_iterations(graph, step, point);
  return task;
}

std::string wrong_input_message(Stamp reader, Stamp wanted, Stamp found) {
  const auto name = [](Stamp task) {
    return fmt::format("graph {}, step {}, point {}", task.graph_and_point / stamp_points,
                       task.step, task.graph_and_point % stamp_points);
  };
  return fmt::format("wrong answer: the task at {} expected the output of {}, and read that of {}",
                     name(reader), name(wanted), name(found));
}

}  // namespace orrery::real
