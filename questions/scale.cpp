#include "questions/scale.hpp"

#include <algorithm>
#include <set>

#include "model/timings_alone.hpp"
#include "platforms/generate.hpp"
#include "scenarios/table/pooling.hpp"
#include "scenarios/table/sweep.hpp"
#include "support/require.hpp"
#include "support/statistics.hpp"

namespace orrery::questions {
namespace {

using calibrate::Comparison;
using calibrate::Growth;
using calibrate::Timings;
using model::Observation;
using scenarios::Run;

/// A program's own timers are no phases of the application, so the fit does not get them.
std::vector<Observation> without_phases(const Timings& timings) {
  std::vector<Observation> all;
  for (const std::vector<Observation>& series : timings.series) {
    for (const Observation& each : series) all.emplace_back(each).phase_seconds.clear();
  }
  return all;
}

ScaledSeries series_on(const std::set<long>& nodes, const std::vector<Observation>& measured,
                       Scaled& scaled) {
  std::vector<Run> runs;
  for (const Observation& each : measured) runs.push_back(each.run);
  for (const long count : nodes) {
    const Run run = completed(scaled.timings.on_nodes(measured, count));
    if (std::ranges::count(runs, run) == 0) runs.push_back(run);
  }
  return series_of(std::move(runs), measured, scaled.session, scaled.warnings);
}

std::vector<Comparison> foretell(const std::vector<Observation>& all, long most_nodes,
                                 const platforms::Platform& platform) {
  std::vector<Observation> smaller;
  std::vector<Observation> largest;
  std::set<long> counts;
  for (const Observation& each : all) {
    (each.run.nodes < most_nodes ? smaller : largest).push_back(each);
    counts.insert(each.run.nodes);
  }
  if (counts.size() < 3) return {};
  const model::Model model = calibrate::fit(std::move(smaller), platform);
  std::erase_if(largest, [&](const Observation& each) {
    try {
      calibrate::check_question(model, model.platform, each.run);
      return false;
    } catch (const InputError&) {
      return true;  // Only the largest runs have its size or its layout.
    }
  });
  return calibrate::compare(model, std::move(largest));
}

NextRun next_run(const std::vector<Observation>& measured, Scaled& scaled) {
  using enum NextRun::Reason;
  // A smaller miss is not worth a job, however narrow the interval is.
  constexpr double notable_miss = 1.25;
  const std::vector<ScalingRow>& rows = scaled.series.back().rows;
  const ScalingRow widest = std::ranges::max(rows, {}, [](const ScalingRow& row) {
    return std::pair(!row.measured_seconds,
                     row.predicted_seconds.value().high / row.predicted_seconds.value().low);
  });
  for (auto each = measured.rbegin(); each != measured.rend(); ++each) {
    const ScalingRow& row = *std::ranges::find(rows, each->run, &ScalingRow::run);
    const auto [value, low, high] = row.predicted_seconds.value();
    const double seconds = each->median_seconds();
    if (each->measured_seconds.size() == 1 && (seconds > std::max(high, value * notable_miss) ||
                                               seconds < std::min(low, value / notable_miss)))
      return {missed, row, widest};
  }
  const long most_nodes = measured.back().run.nodes;
  if (rows.back().run.nodes <= most_nodes) return {between, widest, widest};
  const long nodes = std::min(2 * most_nodes, rows.back().run.nodes);
  return {beyond, series_on({nodes}, measured, scaled).rows.back(), rows.back()};
}

std::optional<WorstPhase> worst_phase(std::vector<Observation> measured) {
  std::erase_if(measured, [](const Observation& each) { return each.phase_seconds.empty(); });
  if (measured.empty() || measured.front().run.nodes == measured.back().run.nodes) return {};
  const Observation& first = measured.front();
  const Observation& last = measured.back();
  std::optional<WorstPhase> worst;
  double most_lost_seconds = 0;
  for (const auto& [name, times] : last.phase_seconds) {
    const double seconds = median(times);
    if (seconds <= 0 || !first.phase_seconds.contains(name)) continue;
    const double efficiency = median(first.phase_seconds.at(name)) *
                              scaling_of(last.run, seconds, first.run, 1).efficiency;
    const double lost_seconds = seconds * (1 - efficiency);
    if (lost_seconds <= most_lost_seconds) continue;
    most_lost_seconds = lost_seconds;
    worst = {name, first.run.nodes, last.run.nodes, efficiency, seconds / last.median_seconds()};
  }
  return worst;
}

bool growth_is_doubtful(const Timings& timings) {
  // The least time of a step, as a share of that on the fewest nodes.
  constexpr double flat_above = 0.9;
  constexpr double falling_below = 0.6;
  double least_share = 1;
  for (const std::vector<Observation>& series : timings.series) {
    const auto step_seconds = [](const Observation& each) {
      return each.median_seconds() / static_cast<double>(each.run.steps);
    };
    for (const Observation& each : series)
      least_share = std::min(least_share, step_seconds(each) / step_seconds(series.front()));
  }
  return timings.growth == Growth::fixed
             ? least_share > flat_above
             : timings.growth == Growth::each_node && least_share < falling_below;
}

}  // namespace

ScaledSeries series_of(std::vector<Run> runs, const std::vector<Observation>& measured,
                       const Session& session, std::vector<std::string>& warnings) {
  std::ranges::stable_sort(runs, {}, scenarios::workers_in_use);
  const std::vector<Prediction> predictions = session.predict({session.model().platform, runs});
  std::vector<Candidate> curve;
  for (const Run& run : runs) curve.push_back({run, &predictions[curve.size()]});

  ScaledSeries series;
  if (!measured.empty())
    series.reference = std::ranges::find(runs, measured.front().run) - runs.begin();
  const Candidate& reference = curve[series.reference];
  series.stop =
      series.reference + scaling_stop(std::span(curve).subspan(series.reference), reference);
  for (const Candidate& each : curve) {
    ScalingRow& row = series.rows.emplace_back(predicted_row(each, reference));
    series.predicted_efficiencies.push_back(row.scaling.efficiency);
    if (const auto seen = std::ranges::find(measured, each.run, &Observation::run);
        seen != measured.end()) {
      const Observation& first = measured.front();
      row.measured_seconds = seen->median_seconds();
      row.scaling = scaling_of(row.run, *row.measured_seconds, first.run, first.median_seconds());
    }
    for (const std::string& warning : each.prediction->warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  return series;
}

Scaled scale(std::vector<scenarios::RunTable> tables, const ScaleOptions& options) {
  // A model needs a platform, but timings alone use nothing of it.
  const platforms::Platform stand_in = platforms::new_platform({});
  const Timings timings =
      calibrate::timings_of(std::move(tables), stand_in, options.is_weak, options.kind);
  const std::vector<Observation> all = without_phases(timings);
  const long most_nodes =
      std::ranges::max(all, {}, [](const Observation& each) { return each.run.nodes; }).run.nodes;
  const std::set<long> nodes =
      options.nodes.empty() ? model::doublings_beyond(most_nodes) : options.nodes;
  require(all.size() <= calibrate::max_fitted_runs,
          "the timings have {} distinct runs, past the limit of {}; give fewer", all.size(),
          calibrate::max_fitted_runs);
  require(nodes.size() * timings.series.size() <= scenarios::max_sweep_points,
          "{} node counts for {} sizes are past the limit of {} runs; ask about fewer",
          nodes.size(), timings.series.size(), scenarios::max_sweep_points);

  model::Model model = calibrate::fit(all, stand_in);
  if (!timings.time_unit.empty())
    model.description = "Times and node-hours are for one " + timings.time_unit + '.';
  Scaled scaled{timings, Session(std::move(model))};
  for (const std::vector<Observation>& measured : timings.series)
    scaled.series.push_back(series_on(nodes, measured, scaled));
  scaled.foretold = foretell(all, most_nodes, stand_in);
  scaled.next = next_run(timings.series.back(), scaled);
  scaled.worst_phase = worst_phase(timings.series.back());
  scaled.growth_is_doubtful = growth_is_doubtful(timings);
  return scaled;
}

Scaled scale(const TimingFiles& timings, const ScaleOptions& options) {
  const scenarios::Described bare = calibrate::use_bare_timings();
  std::vector<scenarios::RunTable> tables = timings.read();
  scenarios::refuse_mixed_labels(tables);
  return scale(std::move(tables), options);
}

}  // namespace orrery::questions
