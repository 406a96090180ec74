#include "cli/taskbench_report.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/names.hpp"

namespace orrery::cli {
namespace {

using scenarios::Range;
using scenarios::TaskGraph;

void print_neighbours(const TaskGraph& graph, long step, bool upstream) {
  const Range points = graph.live_points(step);
  std::vector<long> others;
  for (long point = points.first; point < points.end; ++point) {
    upstream ? graph.inputs(step, point, others) : graph.consumers(step, point, others);
    fmt::print("          Point {}:", point);
    for (const long other : others) fmt::print(" {}", other);
    fmt::print("\n");
  }
}

void print_steps(const TaskGraph& graph, long verbosity) {
  for (long step = 0; step < graph.steps(); ++step) {
    const Range now = graph.live_points(step);
    const Range before = graph.live_points(step - 1);
    fmt::print("      Timestep {} (offset {}, width {}, last offset {}, last width {}):\n", step,
               now.first, now.size(), before.first, before.size());
    fmt::print("        Points:");
    for (long point = now.first; point < now.end; ++point) fmt::print(" {}", point);
    fmt::print("\n        Dependencies:\n");
    print_neighbours(graph, step, true);
    if (verbosity < 2) continue;
    fmt::print("        Reverse Dependencies:\n");
    print_neighbours(graph, step - 1, false);
  }
}

void print_configuration(const TaskGraph& graph, const scenarios::Run& typed) {
  const scenarios::Run& run = graph.run();
  fmt::print(
      "    Task Graph {}:\n      Time Steps: {}\n      Max Width: {}\n      Dependence Type: {}\n"
      "      Radix: {}\n      Period: {}\n      Fraction Connected: {:f}\n      Kernel:\n"
      "        Type: {}\n        Iterations: {}\n        Samples: {}\n        Imbalance: {:f}\n"
      "      Output Bytes: {}\n      Scratch Bytes: {}\n",
      graph.index() + 1, run.steps, run[scenarios::arguments::width],
      name_of(run[scenarios::arguments::pattern]), typed[scenarios::arguments::radix],
      run[scenarios::arguments::period], typed[scenarios::arguments::fraction],
      name_of(run[scenarios::arguments::kernel]), run[scenarios::arguments::iterations],
      run[scenarios::arguments::samples], run[scenarios::arguments::imbalance],
      run[scenarios::arguments::output_bytes], run[scenarios::arguments::scratch_bytes]);
}

/// Follows Task Bench's estimate, which does not always assign a point to the node that owns it.
long local_dependencies(const TaskGraph& graph, long nodes) {
  long local = 0;
  std::vector<long> inputs;
  for (long step = 0; step < graph.steps(); ++step) {
    const Range live = graph.live_points(step);
    for (long point = live.first; point < live.end; ++point) {
      const Range block = scenarios::block_of(point * nodes / graph.width(), nodes, graph.width());
      graph.inputs(step, point, inputs);
      local += std::ranges::count_if(inputs, [&](long input) { return block.contains(input); });
    }
  }
  return local;
}

}  // namespace

void print_taskbench_report(const TaskBenchJob& job, const scenarios::Result& result) {
  const long nodes = job.nodes_for_estimate;
  scenarios::GraphTotals all;
  long local = 0;
  long local_bytes = 0;
  long nonlocal_bytes = 0;
  fmt::print("Running Task Benchmark\n  Configuration:\n");
  for (long index = 0; index < std::ssize(job.graphs); ++index) {
    const TaskGraph graph(completed(job.graphs[index]), index);
    print_configuration(graph, job.graphs[index]);
    if (job.verbosity > 0) print_steps(graph, job.verbosity);
    const scenarios::GraphTotals totals = totals_of(graph);
    all = {all.tasks + totals.tasks, all.dependencies + totals.dependencies,
           all.flops + totals.flops, all.memory_bytes + totals.memory_bytes};
    const long own_local = nodes > 0 ? local_dependencies(graph, nodes) : 0;
    local += own_local;
    local_bytes += own_local * graph.run()[scenarios::arguments::output_bytes];
    nonlocal_bytes +=
        (totals.dependencies - own_local) * graph.run()[scenarios::arguments::output_bytes];
  }
  if (result.counts.tasks != all.tasks) {
    throw std::runtime_error(
        fmt::format("the run counted {} tasks of {}", result.counts.tasks, all.tasks));
  }

  const double seconds = result.seconds;
  fmt::print("Total Tasks {}\nTotal Dependencies {}\n", all.tasks, all.dependencies);
  if (nodes > 0) {
    fmt::print(
        "  Local Dependencies {} (estimated)\n  Nonlocal Dependencies {} (estimated)\n"
        "  Number of Nodes (used for estimate) {}\n",
        local, all.dependencies - local, nodes);
  } else {
    fmt::print("  Unable to estimate local/nonlocal dependencies\n");
  }
  fmt::print(
      "Total FLOPs {}\nTotal Bytes {}\nElapsed Time {:e} seconds\nFLOP/s {:e}\nB/s {:e}\n"
      "Transfer (estimated):\n",
      all.flops, all.memory_bytes, seconds, all.flops / seconds, all.memory_bytes / seconds);
  if (nodes > 0) {
    fmt::print(
        "  Local Bytes {}\n  Nonlocal Bytes {}\n  Local Bandwidth {:e} B/s\n"
        "  Nonlocal Bandwidth {:e} B/s\n",
        local_bytes, nonlocal_bytes, local_bytes / seconds, nonlocal_bytes / seconds);
  } else {
    fmt::print("  Unable to estimate local/nonlocal transfer\n");
  }
}

}  // namespace orrery::cli
