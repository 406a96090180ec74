#include <algorithm>

#include "real/mpi/graph_plan.hpp"
#include "real/mpi/runtime.hpp"
#include "real/workloads/graph.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"

namespace orrery::real::mpi {
namespace {

void exchange_inputs(StepPlan& plan) {
  for (const auto& [device, to, from, bytes] : plan.fetches) {
    device->copy(to, from, bytes, scenarios::Direction::between_devices, Queue::transfer);
  }
  plan.exchange->start();
  plan.exchange->finish();
  for (const StepPlan::Fetch& fetch : plan.fetches) fetch.device->synchronize(Queue::transfer);
}

void run_tasks(const StepPlan& plan, const Devices& devices) {
  for (std::size_t index = 0; index < devices.size(); ++index) {
    devices[index]->launch(plan.tasks[index]);
  }
  for (const auto& device : devices) device->synchronize(Queue::compute);
}

/// A CPU is one device, whose threads take its tasks in blocks.
void count_tasks(const StepPlan& plan, Result& result) {
  const long threads = std::ssize(result.worker_tasks) / std::ssize(plan.tasks);
  for (long worker = 0; const std::vector<GraphTask>& tasks : plan.tasks) {
    result.counts.tasks += std::ssize(tasks);
    for (long thread = 0; thread < threads; ++thread) {
      result.worker_tasks[worker++] += scenarios::block_of(thread, threads, tasks.size()).size();
    }
  }
}

}  // namespace

void measure_graphs(const Request& request, const Devices& devices, Timing& timing) {
  const std::vector<scenarios::TaskGraph> graphs = graphs_of(request);
  GraphPlanner planner(request.run, graphs, devices);
  timing.end_setup();

  const bool with_barriers = request.run.variant == scenarios::Variant::bulk_synchronous;
  const auto run_steps = [&](long steps, auto&& task_of) {
    for (long step = 0; step < steps; ++step) {
      StepPlan& plan = planner.plan(step);
      timing.trace.span("exchange", [&] { exchange_inputs(plan); });
      plan.exchange->count(timing.result.counts);
      for (std::vector<GraphTask>& tasks : plan.tasks) {
        for (GraphTask& task : tasks) {
          task.step = step;
          task.iterations = task_of(graphs[task.graph], step, task.point).iterations;
        }
      }
      count_tasks(plan, timing.result);
      timing.trace.span("compute", [&] { run_tasks(plan, devices); });
      if (with_barriers) timing.trace.span("wait", [] { check(MPI_Barrier(MPI_COMM_WORLD)); });
    }
  };
  const long warm_up = std::max(
      warm_up_steps(graphs.front()),
      least_warm_up_exchanges(request.run, request.run[scenarios::arguments::output_bytes]));
  run_steps(std::min(warm_up, planner.steps()), warm_up_task_at);
  timing.time([&] { run_steps(planner.steps(), task_at); });
  for (const auto& device : devices) device->check_tasks();
}

}  // namespace orrery::real::mpi
