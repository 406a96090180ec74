#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "cli/report/charts.hpp"
#include "model/costs/kernel_costs.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/exchange.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/wording.hpp"

namespace orrery::cli::report {
namespace {

using namespace scenarios;

Chart probe_chart(const std::vector<Measured>& probes, const std::string& title,
                  const Axis& size_axis) {
  Chart chart{
      title,
      "Squares and diamonds are measured, and lines are the model's times for the same runs.",
      size_axis,
      {"time of one operation (s)", Scale::log}};
  std::vector<Run> runs;
  for (const Measured& probe : probes) runs.push_back(probe.run);
  const std::vector<std::string> labels = labels_of(runs, {"bytes", "bodies", "targets", "steps"});
  std::map<std::string, std::multimap<double, const Measured*>> series;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const double size = static_cast<double>(runs[i][arguments::bytes]) +
                        static_cast<double>(runs[i][arguments::targets]) *
                            static_cast<double>(runs[i][arguments::bodies]);
    series[labels[i]].emplace(std::max(1.0, size), &probes[i]);
  }
  if (series.size() > most_series) {
    chart.note += fmt::format(" Only {} of the {} series are drawn.", most_series, series.size());
    series.erase(std::next(series.begin(), most_series), series.end());
  }
  for (const auto& [label, by_size] : series) {
    for (const auto& [size, probe] : by_size) {
      const auto steps = static_cast<double>(probe->run.steps);
      chart.points.push_back({label, size, probe->seconds / steps, probe->source});
      chart.lines.push_back({label, size, probe->model_seconds / steps, Source::fitted});
    }
  }
  return chart;
}

/// The roofline of one core or GPU, in one precision.
struct Roof {
  double flops_per_second = 0;
  double bytes_per_second = 0;
  double most_intensity = 0;
  /// The largest ratio of a measured rate to the roof.
  double excess = 0;

  double at(double intensity) const {
    return std::min(flops_per_second, intensity * bytes_per_second);
  }
};

}  // namespace

Chart accuracy_chart(const Findings& findings) {
  Chart chart{
      "Predicted against measured",
      "Only the runs that were held out test the model, since it was made to fit the others.",
      {"measured time (s)", Scale::log},
      {"model's time (s)", Scale::log}};
  std::set<double> times;
  for (const Measured& each : findings.measured_runs()) {
    const std::string series =
        each.run.is_probe()
            ? "probes"
            : fmt::format("{} under {}", name_of(each.run.workload), name_of(each.run.runtime));
    chart.points.push_back({series, each.seconds, each.model_seconds, each.source});
    times.insert(each.seconds);
  }
  if (times.empty()) return chart;
  for (const double seconds : {*times.begin(), *times.rbegin()})
    chart.lines.push_back({"equal", seconds, seconds});
  return chart;
}

Chart roofline_chart(const Findings& findings) {
  Chart chart{
      "Force kernel roofline",
      "Measured on one core or GPU, counting the fewest flops that a pair of bodies needs. The "
      "roofs are the speeds and memory bandwidths that the platform states.",
      {"flops a byte of bodies", Scale::log},
      {"flop/s", Scale::log}};
  const platforms::Node& node = findings.model.platform.nodes().front();
  std::map<std::string, Roof> roofs;
  for (const Measured& each : findings.measured_runs()) {
    const Run run = findings.model.costs.resolved(each.run);
    const bool alone = run.workload == applications::nbody() && run.ranks() == 1 &&
                       run.runtime == Runtime::mpi && run.cpu_share == 0;
    if (!alone && run.workload != applications::force_kernel()) continue;
    const Kernel kernel = run.workload->kernels(run).front();
    const double flops = kernel.least_a_unit * work_of(run);
    const long bodies =
        run[arguments::bodies] + (alone ? run[arguments::bodies] : run[arguments::targets]);
    const double intensity =
        flops / (static_cast<double>(run.steps) * static_cast<double>(bodies * body_bytes(run)));
    const double rate = flops / each.seconds / static_cast<double>(run.workers_per_node);
    chart.points.push_back({model::kernel_name(run, run.device), intensity, rate, each.source});
    const model::ByBound peaks = model::peaks_of(node, run.device);
    const bool is_double = kernel.bound == Kernel::Bound::fp64 && peaks.fp64 != peaks.fp32;
    Roof& roof = roofs
                     .try_emplace(fmt::format("{} roof{}", name_of(run.device),
                                              is_double ? " in double precision" : ""),
                                  is_double ? peaks.fp64 : peaks.fp32,
                                  run.on_gpu() ? node.gpu_memory_bytes_per_second
                                               : node.memory_bytes_per_second)
                     .first->second;
    roof.most_intensity = std::max(roof.most_intensity, intensity);
    roof.excess = std::max(roof.excess, rate / roof.at(intensity));
  }
  for (const auto& [name, roof] : roofs) {
    const std::string label =
        roof.excess > 1
            ? fmt::format("{}, raised {} times since runs beat the stated speed", name,
                          rounded(roof.excess, 2))
            : fmt::format("{} at {} Gflop/s", name, rounded(roof.flops_per_second / 1e9));
    const double ridge = roof.flops_per_second / roof.bytes_per_second;
    for (const double x : {ridge / 8, ridge, std::max(8 * ridge, roof.most_intensity)})
      chart.lines.push_back({label, x, std::max(roof.excess, 1.0) * roof.at(x)});
  }
  return chart;
}

std::vector<Chart> probe_charts(const Findings& findings) {
  std::map<const Application*, std::vector<Measured>> probes;
  for (const Measured& each : findings.measured_runs()) probes[each.run.workload].push_back(each);
  const Axis bytes{"size (bytes)", Scale::log};
  return {probe_chart(probes[applications::force_kernel()], "Force kernel probe",
                      {"pairs of bodies", Scale::log}),
          probe_chart(probes[applications::pingpong()], "Ping-pong probe", bytes),
          probe_chart(probes[applications::stream()], "Stream probe", bytes),
          probe_chart(probes[applications::flows()], "Concurrent flows probe", bytes),
          probe_chart(probes[applications::copy()], "Copy probe", bytes)};
}

}  // namespace orrery::cli::report
