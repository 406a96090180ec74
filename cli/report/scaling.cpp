#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/report/charts.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/wording.hpp"

namespace orrery::cli::report {
namespace {

using calibrate::Estimate;
using model::Quantity;

const Axis nodes_axis{"nodes", Scale::log2};

Point point_of(const Series& series, const calibrate::Candidate& at, const Estimate& value,
               model::Basis basis) {
  return {series.label, static_cast<double>(at.run.nodes), value.value, source_of(basis),
          Bounds{value.low, value.high}};
}

struct ScalingCharts {
  Chart time;
  Chart speedup;
  Chart efficiency;

  void add_predicted(const Series& series, const Findings& findings) {
    for (std::size_t step = 0; step < series.runs.size(); ++step) {
      const calibrate::Candidate at = findings.candidate(series, step);
      const model::Basis basis = at.prediction->basis;
      time.lines.push_back(
          point_of(series, at, *at.prediction->estimate_of(Quantity::time), basis));
      if (series.runs.size() == 1) continue;
      const questions::BoundedScaling scaling = findings.scaling(series, step);
      speedup.lines.push_back(point_of(series, at, scaling.speedup, basis));
      efficiency.lines.push_back(point_of(series, at, scaling.efficiency.times(100), basis));
    }
  }

  void add_measured(const Measured& each, const Series& series, const Findings& findings) {
    const calibrate::Candidate first = findings.candidate(series, 0);
    const auto nodes = static_cast<double>(each.run.nodes);
    time.points.push_back(
        {series.label, nodes,
         each.seconds * static_cast<double>(first.run.steps) / static_cast<double>(each.run.steps),
         each.source});
    // Against a larger run that scales badly, a smaller one would seem to be over 100% efficient.
    if (series.runs.size() == 1 || each.run.nodes < first.run.nodes) return;
    const scenarios::Scaling scaling =
        scaling_of(each.run, each.seconds, first.run, first.prediction->seconds);
    speedup.points.push_back({series.label, nodes, scaling.speedup, each.source});
    efficiency.points.push_back({series.label, nodes, 100 * scaling.efficiency, each.source});
  }

  /// One ideal line for each node count at which a series starts.
  void add_ideal_lines(const Findings& findings) {
    std::map<long, long> ranges;
    for (const Series& series : findings.drawn.series) {
      if (series.runs.size() == 1) continue;
      long& most = ranges[findings.candidate(series, 0).run.nodes];
      most = std::max(most, findings.candidate(series, series.runs.size() - 1).run.nodes);
    }
    for (const auto& [fewest, most] : ranges) {
      const std::string name =
          ranges.size() > 1 ? "ideal from " + counted(fewest, "node") : "ideal";
      for (const long nodes : {fewest, most})
        speedup.lines.push_back({name, static_cast<double>(nodes),
                                 static_cast<double>(nodes) / static_cast<double>(fewest)});
    }
  }
};

}  // namespace

std::vector<Chart> scaling_charts(const Findings& findings) {
  const std::string& left_out = findings.drawn.note;
  ScalingCharts charts{
      {"Scaling",
       "Predicted, with 90% intervals." + left_out,
       nodes_axis,
       {"time (s)", Scale::log}},
      {"Speed-up",
       "Predicted, with 90% intervals: the work done in a second, over that on a line's fewest "
       "nodes." +
           left_out,
       nodes_axis,
       {"speed-up", Scale::log}},
      {"Parallel efficiency",
       "Predicted, with 90% intervals: the speed-up as a share of the ideal one." + left_out,
       nodes_axis,
       {"efficiency (%)", Scale::linear, 120}}};
  bool hides_measured = false;
  for (const Series& series : findings.drawn.series) {
    charts.add_predicted(series, findings);
    const bool is_as_measured =
        findings.changes_in(findings.alternatives[series.alternative].question).empty();
    for (const Measured& each : findings.measured_runs(series)) {
      if (is_as_measured) charts.add_measured(each, series, findings);
      hides_measured |= !is_as_measured;
    }
  }
  charts.add_ideal_lines(findings);
  if (!charts.time.points.empty()) {
    charts.time.note += " Measured runs of another length are scaled to these steps.";
  } else if (hides_measured) {
    charts.time.note += " The measured runs are from another platform, and are not drawn.";
  }
  return {charts.time, charts.speedup, charts.efficiency};
}

std::vector<Chart> consumption_charts(const Findings& findings) {
  const std::string& left_out = findings.drawn.note;
  std::vector<Chart> charts{
      {"Energy",
       "Predicted, with 90% intervals, for whole nodes and without cooling." + left_out,
       nodes_axis,
       {"energy (kWh)", Scale::log}},
      {"Cost",
       "Predicted, with 90% intervals, from the prices that the platform states." + left_out,
       nodes_axis,
       {"cost", Scale::log}}};
  for (const Series& series : findings.drawn.series) {
    for (std::size_t step = 0; step < series.runs.size(); ++step) {
      const calibrate::Candidate at = findings.candidate(series, step);
      const calibrate::Prediction& answer = *at.prediction;
      if (const auto kwh = answer.estimate_of(Quantity::energy))
        charts[0].lines.push_back(
            point_of(series, at, *kwh, std::max(answer.basis, answer.consumption.basis)));
      if (const auto cost = answer.estimate_of(Quantity::cost); cost && cost->value > 0)
        charts[1].lines.push_back(point_of(series, at, *cost, answer.basis));
    }
  }
  return charts;
}

Chart alternatives_chart(const Findings& findings) {
  const Series& series = findings.main_series();
  const std::size_t run = series.runs[findings.recommended_step()];
  const calibrate::Candidate first = findings.alternatives.front().candidate(run);
  const std::size_t count = std::min(findings.alternatives.size(), most_series);
  Chart chart{.title = "Alternatives",
              .note = fmt::format(
                  "Predicted on {}{}, with 90% intervals of the ratios. Shorter is better.{}",
                  counted(first.run.nodes, "node"),
                  findings.drawn.series.size() > count ? " for " + series.label : "",
                  count < findings.alternatives.size()
                      ? fmt::format(" Only the first {} are drawn; the table has all.", count)
                      : ""),
              .x = {"ratio to " + findings.question.name},
              .reference_x = 1};
  if (count == 1) return chart;
  for (const auto& [name, quantity] : {std::pair("time", Quantity::time),
                                       {"energy", Quantity::energy},
                                       {"cost", Quantity::cost}}) {
    for (const Answers& answers : std::span(findings.alternatives).first(count)) {
      const calibrate::Candidate own = answers.candidate(run);
      const auto ratio = questions::ratio_of(quantity, first, own,
                                             answers.ratio_to(findings.alternatives.front(), run));
      if (!ratio) continue;
      const calibrate::Prediction& answer = *own.prediction;
      const std::string& alternative = answers.question.name;
      chart.bars.push_back(
          {alternative, fmt::format("{}, {}", name, alternative), 0, ratio->value,
           source_of(quantity == Quantity::energy ? std::max(answer.basis, answer.consumption.basis)
                                                  : answer.basis)});
      if (own.prediction != first.prediction)
        chart.bars.back().bounds = Bounds{ratio->low, ratio->high};
    }
  }
  return chart;
}

}  // namespace orrery::cli::report
