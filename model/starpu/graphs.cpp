#include "model/simulation/runtimes.hpp"
#include "model/starpu/ranks.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"

namespace orrery::model::starpu {
namespace {

using scenarios::Direction;
using scenarios::Range;
using scenarios::TaskGraph;

/// The tasks of one graph. Each point has two buffers, written in turn.
class Graph {
 public:
  Graph(Job& job, Ranks& ranks, const Partition& owners, TaskGraph graph)
      : job_(job),
        ranks_(ranks),
        owners_(owners),
        graph_(std::move(graph)),
        replicas_(graph_.width()) {
    for (auto& tasks : tasks_) tasks.assign(graph_.width(), no_op);
  }

  /// `requests` is where each rank's insertion thread stood when the step began.
  void add_tasks(long step, long rank, const std::vector<Op>& requests, long& slot) {
    const Range live = graph_.live_points(step);
    const Range own = owners_.block(rank).clipped_to(live);
    const auto before =
        static_cast<double>(Range{live.first, owners_.block(rank).first}.clipped_to(live).size());
    if (rank == 0 && live.size() > 0) {
      graph_.inputs(step, live.first + live.size() / 2, points_);
      typical_inputs_ = static_cast<double>(points_.size());
    }
    ranks_.skip(rank, before, typical_inputs_);
    for (long point = own.first; point < own.end; ++point)
      add_task(step, rank, point, requests, slot++);
    ranks_.skip(rank, static_cast<double>(live.size() - own.size()) - before, typical_inputs_);
  }

 private:
  struct Replica {
    long step = -1;
    long rank = -1;
    Op arrival = no_op;
  };

  Op& task(long step, long point) { return tasks_[(step + 3) % 3][point]; }

  void add_task(long step, long rank, long point, const std::vector<Op>& requests, long slot) {
    const long node = job_.node_of_rank(rank);
    const long bytes = job_.run[scenarios::arguments::output_bytes];
    const Range own = owners_.block(rank);
    graph_.inputs(step, point, points_);
    const long inputs = std::ssize(points_);
    const auto is_missing = [&](long input) {
      return !own.contains(input) &&
             (replicas_[input].step != step || replicas_[input].rank != rank);
    };
    const auto missing = static_cast<double>(std::ranges::count_if(points_, is_missing));
    after_ = {ranks_.insert(rank, inputs, missing)};
    for (const long input : points_) {
      if (is_missing(input)) {
        const long from = owners_.owner(input);
        const Op written =
            job_.schedule.join({on_host(from, task(step - 1, input)), requests[from]});
        replicas_[input] = {step, rank, ranks_.send(from, rank, bytes, written, after_.front())};
      }
      after_.push_back(own.contains(input) ? task(step - 1, input) : replicas_[input].arrival);
    }
    wait_for_buffer(step, point, own);
    const Processor& processor = job_.processor(node);
    Cost cost = job_.kernels(processor).task(processor, graph_.iterations(step, point), inputs);
    if (job_.has_own_gpu(node))
      cost.add(job_.transfers.copy(job_.hardware(node), Direction::to_device, bytes), missing);
    job_.schedule.amounts.tasks += 1;
    task(step, point) = ranks_.run(rank, slot, cost, inputs, after_);
  }

  Op on_host(long rank, Op written) {
    const long node = job_.node_of_rank(rank);
    if (!job_.has_own_gpu(node)) return written;
    return job_.schedule.add(job_.transfers.copy(job_.hardware(node), Direction::to_host,
                                                 job_.run[scenarios::arguments::output_bytes]),
                             {written});
  }

  /// The task overwrites its output of two steps ago, so that one's readers must have finished.
  void wait_for_buffer(long step, long point, Range own) {
    if (!graph_.live_points(step - 2).contains(point)) return;
    after_.push_back(task(step - 2, point));
    graph_.consumers(step - 2, point, points_);
    for (const long reader : points_) {
      if (own.contains(reader)) after_.push_back(task(step - 1, reader));
    }
  }

  Job& job_;
  Ranks& ranks_;
  const Partition& owners_;
  TaskGraph graph_;
  /// Of this step and the two before.
  std::array<std::vector<Op>, 3> tasks_;
  /// The latest of each point. Ranks are taken in order, so one is enough.
  std::vector<Replica> replicas_;
  double typical_inputs_ = 0;
  std::vector<long> points_;
  std::vector<Op> after_;
};

}  // namespace

void schedule_graphs(Job& job) {
  const scenarios::Run& run = job.run;
  Ranks ranks(job);
  const Partition owners = job.partition(run[scenarios::arguments::width], run.ranks());
  std::vector<Graph> graphs;
  for (const TaskGraph& graph : scenarios::graphs_of(run))
    graphs.emplace_back(job, ranks, owners, graph);
  std::vector<Op> requests(run.ranks());
  for (long step = 0; step < run.steps; ++step) {
    for (long rank = 0; rank < run.ranks(); ++rank) requests[rank] = ranks.inserted(rank);
    for (long rank = 0; rank < run.ranks(); ++rank) {
      ranks.begin_step(rank);
      long slot = 0;
      for (Graph& graph : graphs) graph.add_tasks(step, rank, requests, slot);
    }
    job.end_step();
  }
}

}  // namespace orrery::model::starpu
