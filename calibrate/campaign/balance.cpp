#include "calibrate/campaign/balance.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/table/scaling.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::block_of;
using scenarios::Run;

/// Tasks as short as a runtime's own cost for one may rightly all stay on one worker.
constexpr double least_spread_task_seconds = 1e-4;

double sum_of(const std::vector<long>& values) {
  return static_cast<double>(std::reduce(values.begin(), values.end()));
}

/// In proportion to each worker's tasks if bodies or points are dealt in blocks. A narrow or a
/// growing graph has none for some.
std::vector<long> even_deal(const Run& run, long workers) {
  std::vector<long> shares(workers);
  if (run.workload == scenarios::applications::nbody()) {
    std::fill_n(shares.begin(), std::min(workers, run[scenarios::arguments::bodies]), 1);
    return shares;
  }
  const scenarios::TaskGraph graph(run);
  for (long step = 0; step < (graph.transient_steps() > 0 ? run.steps : 1); ++step) {
    for (long worker = 0; worker < workers; ++worker) {
      shares[worker] += graph.live_points(step)
                            .clipped_to(block_of(worker, workers, run[scenarios::arguments::width]))
                            .size();
    }
  }
  return shares;
}

/// A scheduler may choose any workers, so the busiest is compared with the largest share.
long count_idle(std::vector<long> tasks, std::vector<long> shares) {
  std::ranges::sort(tasks);
  std::ranges::sort(shares);
  const double tasks_a_share = sum_of(tasks) / sum_of(shares);
  long idle = 0;
  for (std::size_t worker = 0; worker < tasks.size(); ++worker) {
    if (4.0 * tasks[worker] < shares[worker] * tasks_a_share) ++idle;
  }
  return idle;
}

}  // namespace

std::string Balance::idleness(const Run& run) const {
  constexpr std::size_t most_shown = 32;
  return fmt::format("{} of {} {} stood idle (tasks on each: {}{})", idle_workers, tasks.size(),
                     run.on_gpu() ? "GPUs" : "cores",
                     fmt::join(std::span(tasks).first(std::min(tasks.size(), most_shown)), ", "),
                     tasks.size() > most_shown ? ", ..." : "");
}

std::optional<Balance> balance_of(const Run& run, const scenarios::Result& result) {
  if (sum_of(result.worker_tasks) == 0) return std::nullopt;
  const long workers = scenarios::workers_in_use(run);
  Balance balance{std::vector<long>(workers)};
  // Consecutive ranks that share a GPU have each reported their own tasks.
  const long reports = std::ssize(result.worker_tasks);
  for (long report = 0; report < reports; ++report) {
    balance.tasks[report * workers / reports] += result.worker_tasks[report];
  }
  const auto most = static_cast<double>(std::ranges::max(balance.tasks));
  balance.evenness = sum_of(balance.tasks) / static_cast<double>(workers) / most;
  if (result.seconds / most >= least_spread_task_seconds) {
    balance.idle_workers = count_idle(balance.tasks, even_deal(run, workers));
  }
  return balance;
}

}  // namespace orrery::calibrate
