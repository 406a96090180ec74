#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/report/charts.hpp"
#include "model/questions/explain.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/statistics.hpp"

namespace orrery::cli::report {
namespace {

constexpr long legible_nodes = 4;

using scenarios::Run;

struct Series {
  std::string label;
  /// Positions in the question, by ascending node count; the first is the reference.
  std::vector<std::size_t> runs;
};

/// The first few sets of runs that share a reference for their speed-up.
std::vector<Series> series_in(const Question& question) {
  const std::vector<std::size_t> references = scaling_references(question.runs);
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < references.size(); ++i) groups[references[i]].push_back(i);
  std::vector<Series> series;
  std::vector<Run> firsts;
  for (auto& [reference, runs] : groups) {
    std::ranges::stable_sort(runs, {},
                             [&](std::size_t i) { return workers_in_use(question.runs[i]); });
    series.push_back({"", runs});
    firsts.push_back(question.runs[reference]);
  }
  const std::vector<std::string> labels = labels_of(firsts, {"nodes", "grid"});
  for (std::size_t i = 0; i < series.size(); ++i) series[i].label = labels[i];
  return thinned(std::move(series), most_series);
}

/// The series is weak if its size changes; then a measured run must have the size of its node
/// count.
bool belongs_to(const Run& measured, const Series& series, const Question& question) {
  const auto plain = [&](const Run& run) {
    Run resolved = question.model.costs.resolved(run);
    resolved.machine.clear();
    resolved.steps = 1;
    resolved.grid = {};
    return resolved;
  };
  const Run& first = question.runs[series.runs.front()];
  const Run& last = question.runs[series.runs.back()];
  return std::ranges::any_of(series.runs, [&](std::size_t i) {
    Run run = plain(question.runs[i]);
    if (work_of(first) == work_of(last)) run.nodes = measured.nodes;
    return run == plain(measured);
  });
}

/// A bar for each of a few runs, cut into the named times that `split` gives of its prediction.
template <class Split>
Chart share_chart(const std::string& title, const std::string& note, const Findings& findings,
                  Split split) {
  Chart chart{title, note, {"share of the time (%)", "linear"}, {"run", "band"}};
  const std::vector<Series> all = series_in(findings.question);
  for (const Series& series : all) {
    std::vector<std::size_t> largest_first(series.runs.rbegin(), series.runs.rend());
    const std::vector<std::size_t> shown = thinned(std::move(largest_first), 18 / all.size());
    for (auto i = shown.rbegin(); i != shown.rend(); ++i) {
      const model::Prediction& prediction = findings.predictions[*i];
      const std::string row = fmt::format("{} node(s){}", findings.question.runs[*i].nodes,
                                          all.size() > 1 ? ", " + series.label : "");
      double done = 0;
      for (const auto& [name, seconds] : std::invoke(split, prediction)) {
        const double end = std::min(100.0, done + 100 * seconds / prediction.seconds);
        chart.bars.rows.push_back({name, done, end, row});
        done = end;
      }
    }
  }
  return chart;
}

}  // namespace

std::vector<std::string> labels_of(std::vector<Run> runs, const std::vector<std::string>& ignored) {
  for (Run& run : runs) {
    for (const std::string& column : ignored) set_column(run, column, "");
  }
  const Table table = distinguishing_columns(runs, "");
  std::vector<std::string> labels;
  for (const Run& run : runs) {
    std::string label;
    for (const std::string& column : table.columns) {
      const std::string text = column_text(run, column);
      if (text.empty()) continue;
      label += (label.empty() ? "" : " ") +
               (scenarios::is_numeric_column(column) ? column + "=" + text : text);
    }
    labels.push_back(label.empty()
                         ? column_text(run, "workload") + " under " + column_text(run, "runtime")
                         : label);
  }
  return labels;
}

std::vector<Chart> scaling_charts(const Findings& findings) {
  const auto& [question, predictions, held_out] = findings;
  Chart time{"Scaling",
             "Lines are predicted, with 90% intervals. Measured runs of another length are scaled "
             "to these steps.",
             {"nodes", "log2"},
             {"time (s)", "log"}};
  Chart efficiency{"Parallel efficiency",
                   "Work a second and worker, relative to each line's smallest predicted run.",
                   {"nodes", "log2"},
                   {"efficiency (%)", "linear"}};
  const std::vector<Measured> measured = measured_runs(findings);
  for (const Series& series : series_in(question)) {
    const Run& reference = question.runs[series.runs.front()];
    const auto efficiency_of = [&](const Run& run, double seconds) {
      return 100 * scaling_of(run, seconds, reference, predictions[series.runs.front()].seconds)
                       .efficiency;
    };
    for (const std::size_t i : series.runs) {
      const Run& run = question.runs[i];
      const model::Prediction& answer = predictions[i];
      time.lines.rows.push_back(
          {series.label, run.nodes, answer.seconds, answer.low_seconds, answer.high_seconds});
      // A band that reaches far above 100% would flatten every line.
      const double median = efficiency_of(run, answer.seconds);
      efficiency.lines.rows.push_back(
          {series.label, run.nodes, median, efficiency_of(run, answer.high_seconds),
           std::min(efficiency_of(run, answer.low_seconds), std::max(median, 120.0))});
    }
    for (const Measured& each : measured) {
      if (!belongs_to(each.run, series, question)) continue;
      const double seconds =
          each.seconds * static_cast<double>(reference.steps) / static_cast<double>(each.run.steps);
      time.points.rows.push_back({series.label, each.run.nodes, seconds, each.status});
      efficiency.points.rows.push_back(
          {series.label, each.run.nodes, efficiency_of(each.run, each.seconds), each.status});
    }
  }
  return {time, efficiency};
}

Chart breakdown_chart(const Findings& findings) {
  return share_chart("Where the time goes", "The predicted critical path.", findings,
                     [](const model::Prediction& prediction) {
                       std::vector<model::PhaseShare> parts;
                       for (const double seconds : part_seconds_of(prediction))
                         parts.push_back({std::string(model::part_names[parts.size()]), seconds});
                       return parts;
                     });
}

Chart phase_chart(const Findings& findings) {
  return share_chart("Time by phase",
                     "A rank's predicted mean, with its waiting. Phases that the timings cannot "
                     "tell apart are added up.",
                     findings, &model::Prediction::phases);
}

Chart timeline_chart(const Findings& findings) {
  const Question& question = findings.question;
  Run run = *std::ranges::min_element(
      question.runs, {}, [](const Run& each) { return std::abs(each.nodes - legible_nodes); });
  run.steps = std::min(run.steps, 3L);
  model::Fidelity fidelity = question.fidelity;
  fidelity.with_timeline = true;
  return timeline_chart_of(predict(question.model, question.platform, std::span(&run, 1), fidelity)
                               .front()
                               .outcome.timeline);
}

Chart timeline_chart_of(Timeline timeline) {
  Chart chart{"Timeline",
              timeline.title + ". The first few lanes of each kind.",
              {"time (ms)", "linear"},
              {"lane", "band"}};
  std::map<std::string, std::set<std::string>> lanes_by_kind;
  std::ranges::stable_sort(timeline.spans, {},
                           [](const Span& span) { return std::pair(span.lane.size(), span.lane); });
  for (const Span& span : timeline.spans) {
    auto& lanes = lanes_by_kind[span.lane.substr(0, span.lane.rfind(' '))];
    if (lanes.size() < legible_nodes) lanes.insert(span.lane);
    if (!lanes.contains(span.lane) || chart.bars.rows.size() >= 3000) continue;
    chart.bars.rows.push_back(
        {span.name, 1e3 * span.start_seconds, 1e3 * span.end_seconds, span.lane});
  }
  return chart;
}

}  // namespace orrery::cli::report
