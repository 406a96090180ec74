#include "real/workloads/graph.hpp"

#include <algorithm>
#include <utility>

#include "real/mpp/llvm/offload.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::real::mpp {
namespace {

using scenarios::TaskGraph;
using MakeTask = GraphTask (*)(const TaskGraph&, long, long);

/// Any task may come to any device, so each has room for two steps' outputs of every point.
class GraphOnDevice {
 public:
  GraphOnDevice(Device& device, const scenarios::Run& run)
      : slot_bytes_((run[scenarios::arguments::output_bytes] + alignment_bytes - 1) /
                    alignment_bytes * alignment_bytes),
        outputs_(device, Memory::device, 2 * run[scenarios::arguments::width] * slot_bytes_),
        scratch_(device, Memory::device, run[scenarios::arguments::scratch_bytes]),
        fetched_in_step_(run[scenarios::arguments::width]) {}

  std::byte* output(long step, long point) const {
    return outputs_.at((2 * point + step % 2) * slot_bytes_);
  }
  std::byte* scratch() const { return scratch_.data(); }

  /// True the first time that a step asks for this input.
  bool must_fetch(long step, long point) {
    return std::exchange(fetched_in_step_[point], step) != step;
  }
  void forget() { std::ranges::fill(fetched_in_step_, 0); }

 private:
  static constexpr long alignment_bytes = 16;

  long slot_bytes_;
  Buffer outputs_;
  Buffer scratch_;
  std::vector<long> fetched_in_step_;
};

void run_share(Offload& offload, const TaskGraph& graph, std::vector<GraphOnDevice>& memory,
               long step, long device, MakeTask make_task) {
  const auto device_of = [&](long at_step, long point) {
    return (at_step * graph.width() + point) % offload.count();
  };
  GraphOnDevice& own = memory[device];
  if (step == 0) own.forget();
  std::vector<long> points;
  std::vector<TaskInput> inputs;
  const scenarios::Range live = graph.live_points(step);
  const long skipped = (device + offload.count() - device_of(step, live.first)) % offload.count();
  for (long point = live.first + skipped; point < live.end; point += offload.count()) {
    graph.inputs(step, point, points);
    inputs.clear();
    for (const long input : points) {
      const long producer = device_of(step - 1, input);
      if (producer != device && own.must_fetch(step, input)) {
        offload.copy(device, own.output(step - 1, input), producer,
                     memory[producer].output(step - 1, input),
                     graph.run()[scenarios::arguments::output_bytes]);
      }
      inputs.push_back({input, own.output(step - 1, input)});
    }
    GraphTask task = make_task(graph, step, point);
    task.inputs = inputs;
    task.output = own.output(step, point);
    task.scratch = own.scratch();
    offload.run_task(device, [&] { offload[device].launch(std::span(&task, 1)); });
  }
}

}  // namespace

scenarios::Result offload_graphs(const scenarios::Request& request) {
  Offload offload(request);
  const std::vector<TaskGraph> graphs = graphs_of(request);
  std::vector<std::vector<GraphOnDevice>> memory(graphs.size());
  for (const TaskGraph& graph : graphs) {
    for (long device = 0; device < offload.count(); ++device) {
      memory[graph.index()].emplace_back(offload[device], graph.run());
    }
  }
  const auto step_with = [&](MakeTask make_task) {
    return [&, make_task](long step, long device) {
      for (const TaskGraph& graph : graphs) {
        run_share(offload, graph, memory[graph.index()], step, device, make_task);
      }
    };
  };
  const bool lockstep = request.run[scenarios::arguments::pattern] != scenarios::Pattern::trivial;
  offload.run_steps(warm_up_steps(graphs.front()), lockstep, step_with(warm_up_task_at));
  return offload.time_steps(request.run.steps, lockstep, step_with(task_at));
}

}  // namespace orrery::real::mpp
