#include "calibrate/metg.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;

double tasks_of(const Run& run) {
  const TaskGraph graph(run);
  // Only the steps at the two ends can be narrower than the rest.
  const long edge = std::min(graph.transient_steps(), run.steps / 2);
  long tasks = (run.steps - 2 * edge) * graph.live_points(run.steps / 2).size();
  for (long step = 0; step < edge; ++step) {
    tasks += graph.live_points(step).size() + graph.live_points(run.steps - 1 - step).size();
  }
  return static_cast<double>(tasks) * static_cast<double>(run[arguments::graphs]);
}

/// Curves with the same text share their peak.
std::string kernel_of(const EfficiencyCurve& curve) {
  const Run& run = curve.run;
  return fmt::format("{}|{}|{}|{}|{}|{}|{}", name_of(curve.origin), run.machine, run.program,
                     name_of(run.device), column_text(run, "api"), name_of(run[arguments::kernel]),
                     run[arguments::scratch_bytes] / run[arguments::samples]);
}

}  // namespace

std::vector<EfficiencyCurve> efficiency_curves(std::span<const Row> rows) {
  std::vector<EfficiencyCurve> curves;
  std::vector<std::map<long, std::vector<double>>> task_times;
  std::map<std::pair<Origin, std::string>, std::size_t> positions;
  for (const Row& row : rows) {
    const Run& run = row.run;
    const bool measured = row.origin == Origin::measured && row.seconds;
    const std::optional<double> seconds = measured ? row.seconds : row.predicted_seconds;
    if (run.workload != applications::taskgraph() || run[arguments::iterations] == 0 ||
        run[arguments::kernel] == GraphKernel::empty || !seconds)
      continue;
    const Origin origin =
        measured || row.origin == Origin::emulated ? row.origin : Origin::predicted;
    Run series = run;
    series.steps = 0;
    series.set(arguments::iterations, 0);
    const auto [position, is_new] =
        positions.try_emplace({origin, describe(series)}, curves.size());
    if (is_new) {
      curves.push_back({run, origin, {}});
      task_times.emplace_back();
    }
    if (run[arguments::iterations] > curves[position->second].run[arguments::iterations])
      curves[position->second].run = run;
    task_times[position->second][run[arguments::iterations]].push_back(
        *seconds * static_cast<double>(workers_in_use(run)) / tasks_of(run));
  }
  std::map<std::string, double> peaks;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    double& peak = peaks[kernel_of(curves[i])];
    for (const auto& [iterations, times] : task_times[i]) {
      const double task_seconds = median(times);
      curves[i].points.push_back(
          {iterations, task_seconds, static_cast<double>(iterations) / task_seconds});
      peak = std::max(peak, curves[i].points.back().efficiency);
    }
  }
  for (EfficiencyCurve& curve : curves) {
    for (GranularityPoint& point : curve.points) point.efficiency /= peaks[kernel_of(curve)];
  }
  return curves;
}

std::optional<Metg> metg_of(const EfficiencyCurve& curve, double threshold) {
  const auto above = std::ranges::find_if(
      curve.points, [&](const GranularityPoint& point) { return point.efficiency >= threshold; });
  if (above == curve.points.end()) return std::nullopt;
  if (above == curve.points.begin()) return Metg{above->task_seconds, true};
  // A task's time is close to linear in its iterations, and so is its surplus of useful time.
  const auto below = std::prev(above);
  const auto surplus = [&](const GranularityPoint& point) {
    return (point.efficiency - threshold) * point.task_seconds;
  };
  const double way = surplus(*below) / (surplus(*below) - surplus(*above));
  return Metg{std::lerp(below->task_seconds, above->task_seconds, way), false};
}

}  // namespace orrery::calibrate
