#include "calibrate/metg.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/report/charts.hpp"
#include "questions/advise.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/names.hpp"
#include "support/wording.hpp"

namespace orrery::cli::report {
namespace {

using namespace scenarios;

bool has_task_size(const Run& run) {
  return run.workload == applications::taskgraph() && run[arguments::kernel] != GraphKernel::empty;
}

/// The question's graphs, or else a measured one, on the node count that is closest to 8. One node
/// has no network, and so is the last choice.
std::vector<Run> graphs_to_sweep(const Findings& findings) {
  std::vector<Run> graphs;
  std::ranges::copy_if(findings.question.runs, std::back_inserter(graphs), has_task_size);
  for (const model::Observation& observation : findings.model.observations) {
    if (graphs.empty() && has_task_size(observation.run) &&
        observation.run[arguments::pattern] != Pattern::trivial)
      graphs.push_back(observation.run);
  }
  if (graphs.empty()) return {};
  const long nodes = std::ranges::min(graphs, {}, [](const Run& run) {
                       return std::pair(run.nodes == 1, std::abs(run.nodes - 8));
                     }).nodes;
  std::erase_if(graphs, [&](const Run& run) { return run.nodes != nodes; });
  return graphs;
}

/// The question's iteration counts if they are enough for a curve, or else a default sweep.
std::set<long> iterations_in(const std::vector<Run>& graphs) {
  constexpr std::size_t fewest_points = 4;
  std::set<long> sizes;
  for (const Run& run : graphs) sizes.insert(run[arguments::iterations]);
  if (sizes.size() >= fewest_points) return sizes;
  sizes.clear();
  for (long iterations = 1; iterations <= 1L << 24; iterations *= 4) sizes.insert(iterations);
  return sizes;
}

/// The graphs that were asked about, plus the first one under each runtime that none of them uses.
std::vector<Run> curves_for(const std::vector<Run>& graphs) {
  std::vector<Run> curves;
  std::set<std::string> seen;
  for (Run run : graphs) {
    if (seen.insert(describe(run.set(arguments::iterations, 1))).second) curves.push_back(run);
  }
  for (const Runtime runtime : {Runtime::mpi, Runtime::starpu, Runtime::mpp}) {
    if (std::ranges::count(curves, runtime, &Run::runtime) > 0) continue;
    Run run = questions::problem_of(curves.front());
    std::tie(run.runtime, run.nodes) = std::tie(runtime, graphs.front().nodes);
    curves.push_back(completed(run));
  }
  return curves;
}

std::string in_words(const std::optional<calibrate::Metg>& metg) {
  if (!metg) return "METG not reached";
  std::string text = fmt::format("METG {}{} µs", metg->is_upper_bound ? "under " : "",
                                 rounded(1e6 * metg->seconds, 4));
  if (metg->low_seconds && metg->high_seconds)
    text += fmt::format(" ({} to {})", rounded(1e6 * *metg->low_seconds),
                        rounded(1e6 * *metg->high_seconds));
  return text;
}

}  // namespace

Chart metg_chart(const Findings& findings) {
  Chart chart{"Efficiency by task size",
              "",
              {"time of a task (s)", Scale::log},
              {"efficiency (%)", Scale::linear, 120}};
  const std::vector<Run> graphs = graphs_to_sweep(findings);
  if (graphs.empty()) return chart;
  std::vector<Run> swept = curves_for(graphs);
  const std::size_t all_curves = swept.size();
  swept.resize(std::min(all_curves, most_series));
  const std::set<long> sizes = iterations_in(graphs);
  std::vector<Run> runs;
  for (Run run : swept) {
    for (const long iterations : sizes) runs.push_back(run.set(arguments::iterations, iterations));
  }
  const Question& question = findings.question;
  std::vector<Row> rows;
  for (const calibrate::Prediction& answer :
       question.session.predict({question.platform, runs, question.fidelity})) {
    rows.push_back({.run = runs[rows.size()],
                    .origin = Origin::predicted,
                    .predicted_seconds = answer.seconds,
                    .answered = std::make_shared<Answered>(answer.low_seconds, answer.high_seconds,
                                                           std::string(name_of(answer.basis)))});
  }
  const std::vector<calibrate::EfficiencyCurve> curves = calibrate::efficiency_curves(rows);
  swept.clear();
  for (const calibrate::EfficiencyCurve& curve : curves) swept.push_back(curve.run);
  const std::vector<std::string> labels = labels_of(swept, {});
  for (std::size_t i = 0; i < curves.size(); ++i) {
    const std::string label = fmt::format("{}: {}", labels[i], in_words(metg_of(curves[i], 0.5)));
    for (std::size_t index = 0; const auto& point : curves[i].points) {
      const auto [low, high] = curves[i].efficiency_bounds(index++).value();
      chart.lines.push_back({label, point.task_seconds, 100 * point.efficiency,
                             source_of(point.basis.value()), Bounds{100 * low, 100 * high}});
    }
  }
  const Run& graph = graphs.front();
  chart.note = fmt::format(
      "Predicted for {} of width {} on {} of {}. METG, the minimum effective task granularity, is "
      "the "
      "shortest task that keeps 50% of the peak throughput; shorter is better.{}",
      name_of(graph[arguments::pattern]), graph[arguments::width], counted(graph.nodes, "node"),
      question.name,
      all_curves > most_series
          ? fmt::format(" Only {} of the {} series are drawn.", most_series, all_curves)
          : "");
  return chart;
}

}  // namespace orrery::cli::report
