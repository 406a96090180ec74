#include "calibrate/metg.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// A key: curves with the same key share one peak throughput.
std::string kernel_of(const EfficiencyCurve& curve) {
  const Run& run = curve.run;
  return fmt::format("{}|{}|{}|{}|{}|{}|{}|{}", name_of(curve.origin), curve.alternative,
                     run.machine, run.program, name_of(run.device), column_text(run, "api"),
                     name_of(run[arguments::kernel]),
                     run[arguments::scratch_bytes] / run[arguments::samples]);
}

using Points = std::vector<GranularityPoint>;

/// The repetitions of one task size.
struct TaskTimes {
  std::vector<double> seconds;
  std::vector<double> low_seconds;
  std::vector<double> high_seconds;
  std::optional<model::Basis> basis;

  void add(const Row& row, double run_seconds, const Answered& answered) {
    const double factor = static_cast<double>(workers_in_use(row.run)) / tasks_of(row.run);
    seconds.push_back(factor * run_seconds);
    if (answered.low_seconds && answered.high_seconds) {
      low_seconds.push_back(factor * *answered.low_seconds);
      high_seconds.push_back(factor * *answered.high_seconds);
    }
    const auto* name = std::ranges::find(model::basis_names, answered.basis);
    if (name != model::basis_names.end())
      basis = std::max(basis,
                       std::optional(static_cast<model::Basis>(name - model::basis_names.begin())));
  }
};

/// The points hold throughputs, not yet efficiencies. Empty if a task size lacks that kind of time.
Points points_of(const std::map<long, TaskTimes>& sizes, std::vector<double> TaskTimes::* kind) {
  Points points;
  for (const auto& [iterations, times] : sizes) {
    if ((times.*kind).empty()) return {};
    const double task_seconds = median(times.*kind);
    points.push_back(
        {iterations, task_seconds, static_cast<double>(iterations) / task_seconds, times.basis});
  }
  return points;
}

double highest_of(const Points& points) {
  return std::ranges::max(points, {}, &GranularityPoint::efficiency).efficiency;
}

Points with_highest(Points points, double efficiency) {
  const double factor = points.empty() ? 1 : efficiency / highest_of(points);
  for (GranularityPoint& point : points) point.efficiency *= factor;
  return points;
}

std::optional<Metg> crossing(const Points& points, double threshold) {
  const auto above = std::ranges::find_if(
      points, [&](const GranularityPoint& point) { return point.efficiency >= threshold; });
  if (above == points.end()) return std::nullopt;
  if (above == points.begin()) return Metg{above->task_seconds, true};
  // A task's time is nearly linear in its iterations, and so is its surplus of useful time.
  const auto below = std::prev(above);
  const auto surplus = [&](const GranularityPoint& point) {
    return (point.efficiency - threshold) * point.task_seconds;
  };
  const double way = surplus(*below) / (surplus(*below) - surplus(*above));
  return Metg{std::lerp(below->task_seconds, above->task_seconds, way), false};
}

}  // namespace

std::optional<std::pair<double, double>> EfficiencyCurve::efficiency_bounds(
    std::size_t point) const {
  if (low_points.empty()) return std::nullopt;
  return std::minmax(
      {low_points[point].efficiency, points[point].efficiency, high_points[point].efficiency});
}

std::optional<model::Basis> EfficiencyCurve::basis() const {
  return std::ranges::max(points, {}, &GranularityPoint::basis).basis;
}

std::vector<EfficiencyCurve> efficiency_curves(std::span<const Row> rows) {
  std::vector<EfficiencyCurve> curves;
  std::vector<std::map<long, TaskTimes>> task_times;
  std::map<std::tuple<Origin, std::string, std::string>, std::size_t> positions;
  for (const Row& row : rows) {
    const Run& run = row.run;
    const bool measured = row.origin == Origin::measured && row.seconds;
    const std::optional<double> seconds = measured ? row.seconds : row.predicted_seconds;
    if (run.workload != applications::taskgraph() || run[arguments::iterations] == 0 ||
        run[arguments::kernel] == GraphKernel::empty || !seconds)
      continue;
    const Origin origin =
        measured || row.origin == Origin::emulated ? row.origin : Origin::predicted;
    Answered answered = !measured && row.answered ? *row.answered : Answered{};
    if (answered.alternative.empty())
      answered.alternative = fmt::to_string(fmt::join(row.platform_settings, " "));
    Run series = run;
    series.steps = 0;
    series.set(arguments::iterations, 0);
    const auto [position, is_new] =
        positions.try_emplace({origin, answered.alternative, describe(series)}, curves.size());
    if (is_new) {
      curves.push_back({run, origin, {}, answered.alternative});
      task_times.emplace_back();
    }
    if (run[arguments::iterations] > curves[position->second].run[arguments::iterations])
      curves[position->second].run = run;
    task_times[position->second][run[arguments::iterations]].add(row, *seconds, answered);
  }
  std::map<std::string, double> peaks;
  for (std::size_t i = 0; i < curves.size(); ++i) {
    curves[i].points = points_of(task_times[i], &TaskTimes::seconds);
    double& peak = peaks[kernel_of(curves[i])];
    peak = std::max(peak, highest_of(curves[i].points));
  }
  for (std::size_t i = 0; i < curves.size(); ++i) {
    EfficiencyCurve& curve = curves[i];
    const double highest = highest_of(curve.points) / peaks[kernel_of(curve)];
    curve.points = with_highest(curve.points, highest);
    curve.low_points = with_highest(points_of(task_times[i], &TaskTimes::low_seconds), highest);
    curve.high_points = with_highest(points_of(task_times[i], &TaskTimes::high_seconds), highest);
  }
  return curves;
}

std::optional<Metg> metg_of(const EfficiencyCurve& curve, double threshold) {
  std::optional<Metg> metg = crossing(curve.points, threshold);
  if (!metg) return std::nullopt;
  const std::optional<Metg> low = crossing(curve.low_points, threshold);
  const std::optional<Metg> high = crossing(curve.high_points, threshold);
  if (low)
    metg->low_seconds = std::min({metg->seconds, low->seconds, high.value_or(*metg).seconds});
  if (high)
    metg->high_seconds = std::max({metg->seconds, high->seconds, low.value_or(*metg).seconds});
  return metg;
}

}  // namespace orrery::calibrate
