#include "calibrate/campaign/duration.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/applications/application.hpp"
#include "scenarios/applications/collectives.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::GraphKernel;
using scenarios::Pattern;
using scenarios::Run;

constexpr double gpu_call_seconds = 1e-5;
constexpr double copied_bytes_per_second = 1e10;
constexpr double iteration_seconds = 5e-9;

double copy_seconds(const Run& run, double bytes) {
  return (run.on_gpu() ? gpu_call_seconds : 1e-7) + bytes / copied_bytes_per_second;
}

double message_seconds(const Run& run, const Speeds& speeds, double bytes) {
  if (run.ranks() == 1) return 0;
  const Speeds::Link link = run.nodes > 1 ? speeds.between_nodes : speeds.inside_node;
  const double sharing = run.nodes > 1 ? run.ranks_per_node : 1;
  return link.latency_seconds + sharing * bytes / link.bytes_per_second +
         (run.on_gpu() ? 2 * copy_seconds(run, bytes) : 0);
}

/// What the runtime adds to each task.
double overhead_seconds(const Run& run, const Speeds& speeds) {
  const double launch = run.on_gpu() ? gpu_call_seconds : 1e-7;
  if (run.runtime == scenarios::Runtime::mpi) return launch;
  const double events = run.runtime == scenarios::Runtime::mpp ? 4.0 * run.nodes : 0;
  return launch + 3e-5 + events * message_seconds(run, speeds, 0);
}

double force_seconds(const Run& run, const Speeds& speeds, double pairs) {
  const double rate = run.on_gpu() ? speeds.gpu_pairs_per_second : speeds.core_pairs_per_second;
  const double slowdown =
      run[scenarios::arguments::precision] == scenarios::Precision::fp64 ? 3 : 1;
  const double on_cpu = run.cpu_share * pairs / speeds.core_pairs_per_second;
  return slowdown * std::max(pairs / rate, on_cpu) / run.workers_per_node + 2e-6;
}

double task_seconds(const Run& run) {
  const auto iterations = static_cast<double>(run[scenarios::arguments::iterations]);
  if (run[scenarios::arguments::kernel] == GraphKernel::empty) return 0;
  if (run[scenarios::arguments::kernel] == GraphKernel::sleep) return iterations * 1e-6;
  if (run[scenarios::arguments::kernel] != GraphKernel::memory_bound)
    return iterations * iteration_seconds;
  return iterations * run[scenarios::arguments::scratch_bytes] /
         run[scenarios::arguments::samples] / copied_bytes_per_second;
}

double graph_step_seconds(const Run& run, const Speeds& speeds) {
  const double tasks =
      static_cast<double>(run[scenarios::arguments::width]) * run[scenarios::arguments::graphs];
  const double workers = static_cast<double>(run.nodes) * run.workers_per_node;
  const bool talks = run[scenarios::arguments::pattern] != Pattern::trivial &&
                     run[scenarios::arguments::pattern] != Pattern::no_comm;
  const double messages = run[scenarios::arguments::pattern] == Pattern::all_to_all
                              ? tasks
                              : 2.0 * run[scenarios::arguments::graphs];
  return std::ceil(tasks / workers) * (task_seconds(run) + run[scenarios::arguments::output_bytes] /
                                                               copied_bytes_per_second) +
         tasks / run.ranks() * overhead_seconds(run, speeds) +
         (talks ? messages * message_seconds(run, speeds, run[scenarios::arguments::output_bytes])
                : 0);
}

/// Estimated from the first step, which has every phase.
double described_step_seconds(const Run& run, const Speeds& speeds) {
  using namespace scenarios;
  const std::unique_ptr<Phases> phases = run.workload->phases(run);
  const std::vector<Kernel> kernels = run.workload->kernels(run);
  const PhasedStep step = phases->step(0);
  double seconds = 0;
  for (const PhasedStep::Turn& turn : step.turns) {
    const auto& what = step.activities[turn.activity].what;
    if (const auto* computing = std::get_if<Computing>(&what)) {
      const Kernel& kernel = kernels[computing->kernel];
      const double flops =
          computing->units.largest() * (kernel.flops_a_unit.cpu + 4 * kernel.bytes_a_unit);
      seconds += force_seconds(run, speeds, flops / 40 * static_cast<double>(run.ranks_per_node));
    } else if (const auto* collecting = std::get_if<Collecting>(&what)) {
      const long bytes =
          vector_size(collecting->kind, collecting->bytes, collecting->members(phases->grid()));
      seconds += message_seconds(run, speeds, 2 * static_cast<double>(bytes));
    } else {
      const auto& exchanging = std::get<Exchanging>(what);
      for (const auto& stage : exchanging.stages) {
        for (const Neighbour& each : stage)
          seconds += static_cast<double>(exchanging.rounds) *
                     message_seconds(run, speeds, each.bytes.largest());
      }
    }
  }
  return seconds;
}

double step_seconds(const Run& run, const Speeds& speeds) {
  if (run.is_described()) return described_step_seconds(run, speeds);
  const auto bodies = static_cast<double>(run[scenarios::arguments::bodies]);
  if (run.workload == scenarios::applications::nbody()) {
    return force_seconds(run, speeds, bodies * bodies / run.nodes) +
           2 * overhead_seconds(run, speeds) +
           (run.ranks() - 1) *
               message_seconds(run, speeds, bodies * scenarios::body_bytes(run) / run.ranks());
  }
  if (run.workload == scenarios::applications::taskgraph()) return graph_step_seconds(run, speeds);
  if (run.workload == scenarios::applications::force_kernel()) {
    return force_seconds(run, speeds, bodies * run[scenarios::arguments::targets]) +
           overhead_seconds(run, speeds);
  }
  if (!run.is_probe()) {
    // An application's work is in units of its main kernel, and a pair of bodies is about 40 flops.
    const double flops = run.workload->work(run) / run.steps *
                         run.workload->kernels(run).front().flops_a_unit.on(run.device);
    return force_seconds(run, speeds, flops / 40 / run.nodes);
  }
  if (const auto kind = scenarios::collective_of(run)) {
    // A barrier first, then log2(ranks) rounds that move about twice the vector in all.
    const double rounds = std::ceil(std::log2(run.ranks()));
    const auto bytes =
        static_cast<double>(vector_size(*kind, run[scenarios::arguments::bytes], run.ranks()));
    return 2 * rounds * message_seconds(run, speeds, 0) + message_seconds(run, speeds, 2 * bytes) +
           copy_seconds(run, bytes);
  }
  return applies(run, "mode") ? message_seconds(run, speeds, run[scenarios::arguments::bytes])
                              : copy_seconds(run, run[scenarios::arguments::bytes]);
}

}  // namespace

double rough_seconds(const Run& run, const Speeds& speeds) {
  return run.steps * step_seconds(run, speeds);
}

}  // namespace orrery::calibrate
