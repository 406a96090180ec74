#include "calibrate/campaign/balance.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/scaling.hpp"

namespace orrery::calibrate {
namespace {

using scenarios::Run;

/// Tasks as short as the runtime's per-task overhead may rightly all stay on one worker.
constexpr double least_spread_task_seconds = 1e-4;

double sum_of(const std::vector<long>& values) {
  return static_cast<double>(std::reduce(values.begin(), values.end()));
}

/// Each worker's relative number of tasks under owner-computes. A narrow or growing task graph
/// leaves some workers with none.
std::vector<long> even_deal(const Run& run, long workers) {
  const auto flow = run.workload->task_flow({.run = run, .layout = {workers, 1}});
  const scenarios::Steps steps = flow->steps();
  const long counted_steps = steps.period == 0 || steps.ramp_up > 0 ? steps.count : 1;
  std::vector<long> shares(workers);
  scenarios::Task task;
  for (long step = 0; step < counted_steps; ++step) {
    for (long index = 0, tasks = flow->size(step); index < tasks; ++index) {
      flow->describe(step, index, task);
      if (flow->bytes(task.output()) > 0) ++shares[flow->owner(task.output())];
    }
  }
  return shares;
}

/// A scheduler may choose any workers, so tasks and shares are compared in sorted order.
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
  if (run.is_probe() || run.is_described() || sum_of(result.worker_tasks) == 0) return std::nullopt;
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
