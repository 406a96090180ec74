#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "calibrate/metg.hpp"
#include "cli/report/charts.hpp"
#include "model/costs/kernel_costs.hpp"
#include "model/questions/advise.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/exchange.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/statistics.hpp"

namespace orrery::cli::report {
namespace {

using namespace scenarios;

/// The usual count for one pair of bodies.
constexpr double flops_a_pair = 20;

/// The question's graph, or else a measured one, on the layout with the fewest nodes above one.
std::optional<Run> graph_to_sweep(const Findings& findings) {
  std::vector<Run> graphs = findings.question.runs;
  const auto unsuited = [](const Run& run) {
    return run.workload != applications::taskgraph() ||
           run[arguments::kernel] == GraphKernel::empty;
  };
  std::erase_if(graphs, unsuited);
  for (const model::Observation& observation : findings.question.model.observations) {
    if (graphs.empty() && !unsuited(observation.run) &&
        observation.run[arguments::pattern] != Pattern::trivial)
      graphs.push_back(observation.run);
  }
  if (graphs.empty()) return std::nullopt;
  return *std::ranges::min_element(graphs, {},
                                   [](const Run& run) { return std::abs(run.nodes - 8); });
}

Chart probe_chart(const std::vector<Measured>& probes, const std::string& title,
                  const Axis& size_axis) {
  Chart chart{title,
              "Points are measured; lines are the fitted model.",
              size_axis,
              {"time of one operation (s)", "log"}};
  std::vector<Run> runs;
  for (const Measured& probe : probes) runs.push_back(probe.run);
  const std::vector<std::string> labels = labels_of(runs, {"bytes", "bodies", "targets", "steps"});
  std::multimap<double, std::size_t> by_size;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    by_size.emplace(std::max(1.0, static_cast<double>(runs[i][arguments::bytes]) +
                                      static_cast<double>(runs[i][arguments::targets]) *
                                          static_cast<double>(runs[i][arguments::bodies])),
                    i);
  }
  std::set<std::string> shown;
  for (const auto& [size, i] : by_size) {
    if (shown.size() < most_series) shown.insert(labels[i]);
    if (!shown.contains(labels[i])) continue;
    const auto steps = static_cast<double>(runs[i].steps);
    chart.points.rows.push_back({labels[i], size, probes[i].seconds / steps, probes[i].status});
    chart.lines.rows.push_back({labels[i], size, probes[i].model_seconds / steps});
  }
  return chart;
}

}  // namespace

std::vector<Measured> measured_runs(const Findings& findings) {
  std::vector<Measured> all;
  for (const model::Observation& observation : findings.question.model.observations) {
    all.push_back(
        {observation.run, observation.median_seconds(), observation.simulated_seconds, "fitted"});
  }
  for (const calibrate::Comparison& each : findings.held_out) {
    all.push_back(
        {each.observed.run, each.observed.median_seconds(), each.predicted.seconds, "held out"});
  }
  return all;
}

Chart accuracy_chart(const Findings& findings) {
  Chart chart{"Predicted against measured",
              "Only the runs that were held out test the model.",
              {"measured time (s)", "log"},
              {"model's time (s)", "log"}};
  std::set<double> times;
  for (const Measured& each : measured_runs(findings)) {
    const std::string series =
        each.run.is_probe()
            ? "probes"
            : fmt::format("{} under {}", name_of(each.run.workload), name_of(each.run.runtime));
    chart.points.rows.push_back({series, each.seconds, each.model_seconds, each.status});
    times.insert(each.seconds);
  }
  if (times.empty()) return chart;
  for (const double seconds : {*times.begin(), *times.rbegin()})
    chart.lines.rows.push_back({"equal", seconds, seconds});
  return chart;
}

Chart metg_chart(const Findings& findings) {
  const Question& question = findings.question;
  Chart chart{"Efficiency by task size (METG)",
              "",
              {"task granularity (s)", "log"},
              {"efficiency (%)", "linear"}};
  const std::optional<Run> graph = graph_to_sweep(findings);
  if (!graph) return chart;
  std::vector<Run> runs;
  for (const Runtime runtime : {Runtime::mpi, Runtime::starpu, Runtime::mpp}) {
    Run run = runtime == graph->runtime ? *graph : model::problem_of(*graph);
    std::tie(run.runtime, run.nodes) = std::tie(runtime, graph->nodes);
    for (long iterations = 1; iterations <= 1L << 24; iterations *= 4)
      runs.push_back(completed(run.set(arguments::iterations, iterations)));
  }
  const std::vector<model::Prediction> predictions =
      predict(question.model, question.platform, runs, question.fidelity);
  std::vector<Row> rows;
  std::set<Runtime> assumed;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    rows.push_back(
        {.run = runs[i], .origin = Origin::predicted, .predicted_seconds = predictions[i].seconds});
    if (predictions[i].basis == model::Basis::assumed) assumed.insert(runs[i].runtime);
  }
  for (const calibrate::EfficiencyCurve& curve : calibrate::efficiency_curves(rows)) {
    const auto metg = metg_of(curve, 0.5);
    const std::string label =
        fmt::format("{}: METG(50%) {}{}", name_of(curve.run.runtime),
                    metg ? fmt::format("{:.4g} µs", 1e6 * metg->seconds) : "not reached",
                    assumed.contains(curve.run.runtime) ? ", partly assumed" : "");
    for (const auto& point : curve.points)
      chart.lines.rows.push_back({label, point.task_seconds, 100 * point.efficiency});
  }
  chart.note =
      fmt::format("Predicted for {} of width {} on {} node(s).",
                  name_of((*graph)[arguments::pattern]), (*graph)[arguments::width], graph->nodes);
  return chart;
}

Chart roofline_chart(const Findings& findings) {
  Chart chart{"Force kernel roofline",
              "One worker, at 20 flops a pair. The roof is the platform's stated speed, and the "
              "link that brings the bodies.",
              {"flops a byte of bodies", "log"},
              {"flop/s", "log"}};
  std::map<DeviceKind, double> most_intensity;
  for (const Measured& each : measured_runs(findings)) {
    const Run run = findings.question.model.costs.resolved(each.run);
    const bool alone = run.workload == applications::nbody() && run.ranks() == 1 &&
                       run.runtime == Runtime::mpi && run.cpu_share == 0;
    if (!alone && run.workload != applications::force_kernel()) continue;
    const double flops = flops_a_pair * work_of(run);
    const double bytes =
        static_cast<double>(run.steps) *
        static_cast<double>(
            (run[arguments::bodies] + (alone ? run[arguments::bodies] : run[arguments::targets])) *
            body_bytes(run));
    chart.points.rows.push_back({model::kernel_name(run, run.device), flops / bytes,
                                 flops / each.seconds / static_cast<double>(run.workers_per_node),
                                 each.status});
    most_intensity[run.device] = std::max(most_intensity[run.device], flops / bytes);
  }
  const platforms::Node& node = findings.question.model.platform.nodes().front();
  for (const auto& [device, intensity] : most_intensity) {
    const bool gpu = device == DeviceKind::gpu;
    const double peak = gpu ? node.gpu_flops_per_second : node.core_flops_per_second;
    const double bandwidth = (gpu ? node.host_to_gpu : node.memory).bytes_per_second;
    const double ridge = peak / bandwidth;
    for (const double x : {ridge / 8, ridge, std::max(8 * ridge, intensity)}) {
      chart.lines.rows.push_back(
          {fmt::format("{} roof", name_of(device)), x, std::min(peak, x * bandwidth)});
    }
  }
  return chart;
}

std::vector<Chart> probe_charts(const Findings& findings) {
  std::map<const Application*, std::vector<Measured>> probes;
  for (const Measured& each : measured_runs(findings)) probes[each.run.workload].push_back(each);
  const Axis bytes{"size (bytes)", "log"};
  return {probe_chart(probes[applications::force_kernel()], "Force kernel probe",
                      {"pairs of bodies", "log"}),
          probe_chart(probes[applications::pingpong()], "Ping-pong probe", bytes),
          probe_chart(probes[applications::stream()], "Stream probe", bytes),
          probe_chart(probes[applications::flows()], "Concurrent flows probe", bytes),
          probe_chart(probes[applications::copy()], "Copy probe", bytes)};
}

}  // namespace orrery::cli::report
