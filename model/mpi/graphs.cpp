#include "model/mpi/exchange.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"

namespace orrery::model::mpi {
namespace {

using scenarios::Range;
using scenarios::TaskGraph;

/// One for each task of the step before and each other rank that reads it.
void add_messages(const TaskGraph& graph, const Partition& owners, long step,
                  std::vector<Message>& messages) {
  std::vector<long> consumers;
  const Range producers = graph.live_points(step - 1);
  for (long point = producers.first; point < producers.end; ++point) {
    const long from = owners.owner(point);
    long last = from;
    graph.consumers(step - 1, point, consumers);
    for (const long consumer : consumers) {
      const long to = owners.owner(consumer);
      if (to == from || to == last) continue;
      messages.push_back({from, to, graph.run()[scenarios::arguments::output_bytes], last == from});
      last = to;
    }
  }
}

/// A worker's tasks of one step, launched together.
Op run_tasks(Job& job, const std::vector<TaskGraph>& graphs, long step, Worker worker,
             Range of_rank, Range points, Op ready, std::vector<long>& inputs) {
  const long node = job.node_of_worker(worker);
  const Processor& processor = job.processor(node);
  const KernelCosts& kernels = job.kernels(processor);
  const long bytes = job.run[scenarios::arguments::output_bytes];
  const bool fetches = job.has_own_gpu(node) && job.run.workers_per_rank() > 1;
  const Range live = points.clipped_to(graphs.front().live_points(step));
  if (live.size() == 0) return ready;
  const auto is_on_another_gpu = [&](long input) {
    return of_rank.contains(input) && !points.contains(input);
  };
  // A rank's cores are threads that it wakes and joins in each step.
  Processor team = processor;
  if (!job.run.on_gpu()) team.threads = job.run.workers_per_rank();
  Cost cost = kernels.launch(team);
  long input_count = 0;
  for (const TaskGraph& graph : graphs) {
    for (long point = live.first; point < live.end; ++point) {
      graph.inputs(step, point, inputs);
      input_count += std::ssize(inputs);
      cost.add(kernels.task(processor, graph.iterations(step, point), std::ssize(inputs)));
      if (fetches && std::ranges::any_of(inputs, is_on_another_gpu)) {
        cost.add(
            job.transfers.copy(job.hardware(node), scenarios::Direction::between_devices, bytes));
      }
    }
  }
  const long tasks = live.size() * std::ssize(graphs);
  cost.add(kernels.enqueue(), static_cast<double>(tasks - 1));
  job.schedule.amounts.tasks += static_cast<double>(tasks);
  return job.compute(worker, cost, {ready}, input_count * bytes, tasks * bytes);
}

}  // namespace

void schedule_graphs(Job& job) {
  const scenarios::Run& run = job.run;
  const std::vector<TaskGraph> graphs = scenarios::graphs_of(run);
  const Partition owners = job.partition(run[scenarios::arguments::width], run.ranks());
  const long team = run.workers_per_rank();
  PerRank ready(run.ranks(), no_op);
  std::vector<Message> messages;
  std::vector<long> inputs;
  std::vector<Op> tasks(team);
  for (long step = 0; step < run.steps; ++step) {
    messages.clear();
    for (const TaskGraph& graph : graphs) add_messages(graph, owners, step, messages);
    ready = exchange(job, messages, ready);
    for (long rank = 0; rank < run.ranks(); ++rank) {
      // A GPU keeps its points; cores share out those that have a task in this step.
      const Range own = owners.block(rank);
      const Range shared_out =
          run.on_gpu() ? own : own.clipped_to(graphs.front().live_points(step));
      for (long member = 0; member < team; ++member) {
        tasks[member] = run_tasks(job, graphs, step, rank * team + member, own,
                                  part_of(shared_out, member, team), ready[rank], inputs);
      }
      ready[rank] = job.schedule.join(tasks);
    }
    if (run.variant == scenarios::Variant::bulk_synchronous)
      ready = gather_by_doubling(job, 0, ready);
    job.end_step();
  }
}

}  // namespace orrery::model::mpi
