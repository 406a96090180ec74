#include "calibrate/fit/structure.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include <Eigen/Core>
#include <Eigen/LU>

#include "model/costs/kernel_costs.hpp"
#include "scenarios/applications/application.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Line {
  double intercept_seconds;
  double slope_seconds;
  /// The sum of squared relative errors.
  double misfit;
};

/// Least squares in relative error, with neither coefficient negative.
Line fit_line(std::span<const SizedTime> points) {
  Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
  Eigen::Vector2d right = Eigen::Vector2d::Zero();
  for (const SizedTime& point : points) {
    const Eigen::Vector2d row(1 / point.seconds, point.size / point.seconds);
    normal += row * row.transpose();
    right += row;
  }
  Eigen::Vector2d best = normal.inverse() * right;
  if (!(best[1] >= 0)) best = {right[0] / normal(0, 0), 0};
  if (!(best[0] >= 0)) best = {0, right[1] / normal(1, 1)};
  double misfit = 0;
  for (const SizedTime& point : points)
    misfit += std::pow((best[0] + best[1] * point.size) / point.seconds - 1, 2);
  return {best[0], best[1], misfit};
}

/// Schwarz's criterion. Errors below a percent are not worth a parameter.
double criterion(double misfit, std::size_t points, double parameters) {
  const auto count = static_cast<double>(points);
  return count * std::log(misfit / count + 1e-4) + parameters * std::log(count);
}

std::vector<SizedTime> one_way_times(std::span<const Observation> observations, long nodes) {
  std::map<long, std::vector<double>> by_size;
  for (const auto& observation : observations) {
    const Run& run = observation.run;
    const Isolated step = run.workload->isolated(run);
    const auto* message = std::get_if<OneWayMessage>(&step);
    if (message == nullptr || run.nodes != nodes || run.on_gpu()) continue;
    for (const double seconds : observation.measured_seconds)
      by_size[message->bytes].push_back(seconds / static_cast<double>(run.steps));
  }
  std::vector<SizedTime> points;
  for (const auto& [bytes, times] : by_size)
    points.push_back({static_cast<double>(bytes), median(times)});
  return thinned(std::move(points), 200);
}

/// The handshake of the rendezvous protocol shows as the largest step up in time.
void find_eager_limit(const std::vector<Segment>& segments, model::CostModel& costs) {
  double largest_ratio = 1.25;
  for (std::size_t i = 1; i < segments.size(); ++i) {
    const double size = segments[i].from_size;
    const auto seconds = [&](const Segment& line) {
      return line.intercept_seconds + line.slope_seconds * size;
    };
    const double ratio = seconds(segments[i]) / seconds(segments[i - 1]);
    if (ratio <= largest_ratio || size < 1024) continue;
    largest_ratio = ratio;
    costs.parameters.set(
        {"mpi.eager_limit", "bytes", size - 1, 0, model::ParameterKind::size, true});
  }
}

struct KernelTime {
  double items;
  double units;
  double seconds;
};

/// The misfit of a staircase with steps of `tile` items, minimised over the floor.
double staircase_misfit(const std::vector<KernelTime>& times, double tile, double most_items) {
  double lowest = infinity;
  std::vector<SizedTime> points(times.size());
  for (long floor = 1; static_cast<double>(floor) < most_items; floor *= 2) {
    for (std::size_t i = 0; i < times.size(); ++i) {
      const double padded =
          std::max(std::ceil(times[i].items / tile) * tile, static_cast<double>(floor));
      points[i] = {padded * times[i].units, times[i].seconds};
    }
    lowest = std::min(lowest, fit_line(points).misfit);
  }
  return lowest;
}

/// A wave of threads is a power of two times the number of compute units.
double best_tile(const std::vector<KernelTime>& times) {
  const double most_items = std::ranges::max(times, {}, &KernelTime::items).items;
  // The best of a thousand candidates gains a little by chance, so it counts as several parameters.
  constexpr double search_parameters = 6;
  double best = 1;
  double lowest = criterion(staircase_misfit(times, 1, most_items), times.size(), 0);
  for (long units = 1; units < 320; units += 2) {
    for (long tile = 16 * units; static_cast<double>(tile) < most_items; tile *= 2) {
      const double score = criterion(staircase_misfit(times, static_cast<double>(tile), most_items),
                                     times.size(), search_parameters);
      if (score >= lowest) continue;
      lowest = score;
      best = static_cast<double>(tile);
    }
  }
  return best;
}

}  // namespace

std::vector<Segment> fit_segments(std::span<const SizedTime> points) {
  constexpr std::size_t least_points = 3;
  constexpr std::size_t most_segments = 5;
  struct Split {
    double misfit = infinity;
    std::vector<Segment> segments;
  };
  // best[end] covers the first `end` points, with one more segment in each pass.
  std::vector<Split> best(points.size() + 1);
  best[0].misfit = 0;
  std::vector<Segment> chosen;
  double lowest = infinity;
  for (std::size_t count = 1; count <= most_segments; ++count) {
    std::vector<Split> next(points.size() + 1);
    for (std::size_t first = 0; first < points.size(); ++first) {
      for (std::size_t end = first + least_points;
           end <= points.size() && best[first].misfit < infinity; ++end) {
        const Line line = fit_line(points.subspan(first, end - first));
        if (best[first].misfit + line.misfit >= next[end].misfit) continue;
        next[end] = {best[first].misfit + line.misfit, best[first].segments};
        next[end].segments.push_back(
            {points[first].size, line.intercept_seconds, line.slope_seconds});
      }
    }
    best = std::move(next);
    // Four parameters per segment: intercept, slope, and a breakpoint that counts twice as it was
    // searched for.
    const double score =
        criterion(best.back().misfit, points.size(), 4.0 * static_cast<double>(count));
    if (!(score < lowest)) continue;
    lowest = score;
    chosen = best.back().segments;
  }
  return chosen;
}

void find_message_breaks(std::span<const Observation> observations, model::CostModel& costs) {
  for (const long nodes : {1, 2}) {
    const std::vector<Segment> segments = fit_segments(one_way_times(observations, nodes));
    auto& breaks = nodes == 1 ? costs.memory_breaks_bytes : costs.network_breaks_bytes;
    for (std::size_t i = 1; i < segments.size(); ++i)
      breaks.push_back(static_cast<long>(segments[i].from_size));
    if (nodes == 2) find_eager_limit(segments, costs);
  }
}

void find_kernel_tiles(std::span<const Observation> observations, model::CostModel& costs) {
  std::map<std::string, std::vector<KernelTime>> by_kernel;
  std::map<std::string, std::string> items_are;
  for (const auto& observation : observations) {
    const Run run = costs.resolved(observation.run);
    const Isolated step = run.workload->isolated(run);
    const auto* work = std::get_if<Work>(&step);
    if (work == nullptr || run.ranks() * run.workers_per_node > 1) continue;
    const std::string name = model::kernel_name(run, run.device);
    items_are[name] = run.workload->kernels(run).front().items_are;
    by_kernel[name].push_back({static_cast<double>(work->items), work->units,
                               observation.median_seconds() / static_cast<double>(run.steps)});
  }
  for (const auto& [name, times] : by_kernel) {
    std::set<double> items;
    for (const KernelTime& time : times) items.insert(time.items);
    const double tile = items.size() < 6 ? 1 : best_tile(thinned(times, 300));
    if (tile > 1)
      costs.parameters.set(
          {name + ".tile", items_are[name], tile, 0, model::ParameterKind::size, true});
  }
}

}  // namespace orrery::calibrate
