#include "real/workloads/graph.hpp"

#include <algorithm>
#include <utility>

#include "real/starpu/workloads.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/footprint.hpp"

namespace orrery::real::starpu {
namespace {

using scenarios::TaskGraph;
using MakeTask = GraphTask (*)(const TaskGraph&, long, long);

/// The task's buffers are its output, its inputs in order, and any scratch space.
struct Arguments {
  Session* session = nullptr;
  const TaskGraph* graph = nullptr;
  GraphTask task{};
  std::uint32_t footprint = 0;
};

Arguments unpacked(void* packed) {
  Arguments arguments;
  starpu_codelet_unpack_args(packed, &arguments);
  return arguments;
}

void run_task(void** buffers, void* packed) {
  Arguments arguments = unpacked(packed);
  arguments.session->on_worker([&](Device& device) {
    thread_local std::vector<long> points;
    thread_local std::vector<TaskInput> inputs;
    GraphTask& task = arguments.task;
    arguments.graph->inputs(task.step, task.point, points);
    inputs.clear();
    task.output = address_of(*buffers++);
    for (const long point : points) inputs.push_back({point, address_of(*buffers++)});
    task.inputs = inputs;
    if (task.scratch_bytes > 0) task.scratch = address_of(*buffers);
    device.launch(std::span(&task, 1));
  });
}

class GraphInserter {
 public:
  GraphInserter(Session& session, starpu_codelet& codelet, TaskGraph graph)
      : session_(session),
        codelet_(codelet),
        graph_(std::move(graph)),
        own_(scenarios::block_of(session.rank(), graph_.run().ranks(), graph_.width())),
        walked_(session.inserts_everything() ? scenarios::Range{0, graph_.width()} : own_),
        outputs_(2 * graph_.width()),
        received_step_(graph_.width()) {
    if (graph_.run()[scenarios::arguments::scratch_bytes] > 0)
      scratch_ = Data(graph_.run()[scenarios::arguments::scratch_bytes]);
    for (long point = walked_.first; point < walked_.end; ++point) hold(point);
    if (session.inserts_everything()) return;
    for (long step = 1; step < graph_.steps(); ++step) {
      const scenarios::Range points = graph_.live_points(step).clipped_to(own_);
      for (long point = points.first; point < points.end; ++point) {
        graph_.inputs(step, point, points_);
        for (const long input : points_) hold(input);
      }
    }
  }

  const TaskGraph& graph() const { return graph_; }

  /// `steps` is where this pass ends: the outputs of its last step go nowhere.
  void insert_step(long step, long steps, MakeTask make_task) {
    if (step == 0) std::ranges::fill(received_step_, -1);
    const scenarios::Range points = graph_.live_points(step).clipped_to(walked_);
    for (long point = points.first; point < points.end; ++point) {
      insert_task(make_task(graph_, step, point));
      if (!session_.inserts_everything() && step + 1 < steps) send_output(step, point);
    }
  }

 private:
  int owner(long point) const {
    return static_cast<int>(scenarios::owner_of(point, graph_.run().ranks(), graph_.width()));
  }

  Data& output(long step, long point) { return outputs_[2 * point + step % 2]; }

  void hold(long point) {
    if (output(0, point).handle() != nullptr) return;
    const long tag = 2 * (graph_.index() * graph_.width() + point);
    for (const long parity : {0, 1}) {
      output(parity, point) =
          Data(graph_.run()[scenarios::arguments::output_bytes], owner(point), tag + parity);
    }
  }

  void insert_task(const GraphTask& task) {
    buffers_.assign({{output(task.step, task.point).handle(), STARPU_W}});
    graph_.inputs(task.step, task.point, points_);
    for (const long input : points_) {
      const Data& data = output(task.step - 1, input);
      buffers_.push_back({data.handle(), STARPU_R});
      if (session_.inserts_everything() || own_.contains(input)) continue;
      if (std::exchange(received_step_[input], task.step) != task.step) session_.receive(data);
    }
    if (scratch_.handle() != nullptr) buffers_.push_back({scratch_.handle(), STARPU_SCRATCH});
    Arguments arguments{&session_, &graph_, task,
                        scenarios::graph_task_footprint(task.iterations, std::ssize(points_))};
    session_.insert(codelet_, owner(task.point), buffers_, arguments);
  }

  void send_output(long step, long point) {
    graph_.consumers(step, point, points_);
    int last_rank = -1;
    for (const long consumer : points_) {
      const int rank = owner(consumer);
      if (std::exchange(last_rank, rank) == rank || rank == session_.rank()) continue;
      session_.send(output(step, point), rank);
    }
  }

  Session& session_;
  starpu_codelet& codelet_;
  TaskGraph graph_;
  scenarios::Range own_;
  scenarios::Range walked_;
  std::vector<Data> outputs_;
  Data scratch_;
  std::vector<long> received_step_;
  std::vector<long> points_;
  std::vector<starpu_data_descr> buffers_;
};

}  // namespace

void run_graphs(Session& session) {
  starpu_codelet& codelet =
      session.codelet(run_task, scenarios::graph_task_model,
                      [](starpu_task* task) { return unpacked(task->cl_arg).footprint; });
  std::vector<GraphInserter> graphs;
  for (TaskGraph& graph : graphs_of(session.request())) {
    graphs.emplace_back(session, codelet, std::move(graph));
  }
  const auto insert_steps = [&](long steps, MakeTask make_task) {
    for (long step = 0; step < steps; ++step) {
      for (GraphInserter& graph : graphs) graph.insert_step(step, steps, make_task);
    }
  };
  insert_steps(warm_up_steps(graphs.front().graph()), warm_up_task_at);
  session.time([&] { insert_steps(session.request().run.steps, task_at); });
}

}  // namespace orrery::real::starpu
