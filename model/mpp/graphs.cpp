#include <unordered_map>

#include "model/mpp/head.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"

namespace orrery::model::mpp {
namespace {

using scenarios::Range;
using scenarios::TaskGraph;

/// The proxy variant's devices own blocks of points, and run as dataflow. The upstream program
/// deals tasks over all devices, and waits after each step that another depends on.
class Graphs {
 public:
  explicit Graphs(Job& job)
      : job_(job),
        run_(job.run),
        head_(job),
        owners_(job.partition(run_[scenarios::arguments::width], job.workers())),
        launches_(job.workers(), {no_op, no_op}) {
    for (auto& tasks : tasks_)
      tasks.assign(run_[scenarios::arguments::graphs] * run_[scenarios::arguments::width], no_op);
  }

  void add_step(long step) {
    std::vector<Op> launched;
    for (const TaskGraph& graph : graphs_) {
      copies_.clear();
      const Range live = graph.live_points(step);
      for (long point = live.first; point < live.end; ++point)
        launched.push_back(add_task(graph, step, point));
    }
    if (upstream_ && run_[scenarios::arguments::pattern] != scenarios::Pattern::trivial) {
      // The head prepares the next step while the host's tasks are still waking up.
      step_done_ = job_.schedule.join(launched);
      awake_ = head_.wait_for_step({step_done_});
    }
    job_.end_step();
  }

 private:
  Op& task(const TaskGraph& graph, long step, long point) {
    return tasks_[(step + 3) % 3][graph.index() * run_[scenarios::arguments::width] + point];
  }

  Worker device_of(long step, long point) const {
    const bool dealt = upstream_ && run_.mapping == scenarios::Mapping::even;
    return dealt ? (step * run_[scenarios::arguments::width] + point) % job_.workers()
                 : owners_.owner(point);
  }

  Op add_task(const TaskGraph& graph, long step, long point) {
    const Worker device = device_of(step, point);
    // A task reuses the buffer of two steps ago; the upstream program keeps two in flight a device.
    const Op buffer_free = upstream_ ? launches_[device].front() : task(graph, step - 2, point);
    after_ = {awake_, buffer_free};
    graph.inputs(step, point, inputs_);
    if (upstream_ && !inputs_.empty()) after_.push_back(head_.release({step_done_}));
    for (const long input : inputs_) {
      const Worker from = device_of(step - 1, input);
      Op available = task(graph, step - 1, input);
      if (from != device) {
        const auto [copy, is_new] = copies_.try_emplace(input * job_.workers() + device);
        if (is_new)
          copy->second = head_.copy(from, device, run_[scenarios::arguments::output_bytes],
                                    {available, step_done_});
        available = copy->second;
      }
      after_.push_back(available);
    }
    const Processor& processor = job_.processor(job_.node_of_worker(device));
    const Cost kernel =
        job_.kernels(processor).task(processor, graph.iterations(step, point), std::ssize(inputs_));
    const Op done = task(graph, step, point) = head_.launch(device, kernel, after_);
    launches_[device] = {launches_[device].back(), done};
    return done;
  }

  Job& job_;
  const scenarios::Run& run_;
  bool upstream_ = run_.variant == scenarios::Variant::llvm;
  std::vector<TaskGraph> graphs_ = scenarios::graphs_of(run_);
  Head head_;
  Partition owners_;
  /// Of this step and the two before.
  std::array<std::vector<Op>, 3> tasks_;
  /// The last two of each device.
  std::vector<std::array<Op, 2>> launches_;
  /// Of this step, by input and device.
  std::unordered_map<long, Op> copies_;
  Op step_done_ = no_op;
  Op awake_ = no_op;
  std::vector<long> inputs_;
  std::vector<Op> after_;
};

}  // namespace

void schedule_graphs(Job& job) {
  Graphs graphs(job);
  for (long step = 0; step < job.run.steps; ++step) graphs.add_step(step);
}

}  // namespace orrery::model::mpp
