#include "questions/explain.hpp"

#include <algorithm>

#include "model/simulation/batch.hpp"
#include "scenarios/applications/application.hpp"
#include "support/error.hpp"

namespace orrery::model {
namespace {

using scenarios::Kernel;
using scenarios::Run;

struct Upgrade {
  const char* resource;
  const char* key;
  const char* factor;
  bool only_with_gpus;
  /// Whether it applies only to kernels whose memory traffic is known.
  bool only_with_bytes = false;

  bool applies_to(const Run& run) const {
    if (run.is_timings_alone()) return false;
    const auto kernels = run.workload->kernels(run);
    const bool has_bytes =
        run.is_described() || (!kernels.empty() && kernels.front().bound == Kernel::Bound::memory);
    return (!only_with_gpus || run.on_gpu()) && (!only_with_bytes || has_bytes);
  }

  platforms::Platform applied_to(const platforms::Platform& platform) const {
    // Double gpu_speed_fp64 first. Otherwise it would follow gpu_speed, and then be doubled again.
    const bool in_both_precisions = std::string_view(key) == "gpu_speed";
    return (in_both_precisions ? platform.with("gpu_speed_fp64", factor) : platform)
        .with(key, factor);
  }
};

constexpr std::array<Upgrade, 10> upgrades{
    {{"gpu_speed", "gpu_speed", "2x", true},
     {"core_speed", "speed", "2x", false},
     {"network_bandwidth", "bandwidth", "2x", false},
     {"network_latency_halved", "latency", "0.5x", false},
     {"host_to_gpu_bandwidth", "host_to_gpu_bandwidth", "2x", true},
     {"gpu_to_gpu_bandwidth", "gpu_to_gpu_bandwidth", "2x", true},
     {"memory_bandwidth", "memory_bandwidth", "2x", false},
     {"node_memory_bandwidth", "node_memory_bandwidth", "2x", false, true},
     {"node_cache", "node_cache", "2x", false, true},
     {"gpu_memory_bandwidth", "gpu_memory_bandwidth", "2x", true, true}}};

/// The run on twice the nodes, if that can be simulated.
std::optional<Run> on_twice_the_nodes(const Model& model, Run run,
                                      const platforms::Platform& platform,
                                      const Fidelity& fidelity) {
  run = run.on_nodes(2 * run.nodes);
  if (!run.scales()) return std::nullopt;
  try {
    check_question(model, platform.grown_to(static_cast<int>(nodes_needed(run, platform))), run,
                   fidelity);
  } catch (const InputError&) {
    return std::nullopt;
  }
  return run;
}

}  // namespace

std::array<double, part_names.size()> part_seconds_of(const Prediction& prediction) {
  auto parts = prediction.outcome.part_seconds;
  const double simulated_seconds = prediction.outcome.seconds;
  const double explained_seconds = prediction.evidence.is_trusted()
                                       ? std::min(simulated_seconds, prediction.seconds)
                                       : prediction.seconds * prediction.evidence.ideal_share;
  for (double& seconds : parts) seconds *= explained_seconds / simulated_seconds;
  parts[static_cast<std::size_t>(Part::unexplained)] = prediction.seconds - explained_seconds;
  return parts;
}

std::vector<Explanation> explain(const Model& model, const platforms::Platform& platform,
                                 std::span<const Run> runs, const Fidelity& fidelity) {
  std::vector<Explanation> explanations;
  for (const Prediction& prediction : predict(model, platform, runs, fidelity)) {
    explanations.push_back({prediction, part_seconds_of(prediction), {}});
  }
  for (const Upgrade& upgrade : upgrades) {
    if (std::ranges::none_of(runs, [&](const Run& run) { return upgrade.applies_to(run); }))
      continue;
    const auto outcomes = simulate_all(model.costs, upgrade.applied_to(platform), runs,
                                       fidelity_for(model, fidelity));
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!upgrade.applies_to(runs[i])) continue;
      explanations[i].doublings.push_back(
          {upgrade.resource, outcomes[i].seconds * explanations[i].prediction.correction});
    }
  }
  std::vector<Run> larger;
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const std::optional<Run> run = on_twice_the_nodes(model, runs[i], platform, fidelity);
    if (!run) continue;
    larger.push_back(*run);
    positions.push_back(i);
  }
  const std::vector<Prediction> predictions = predict(model, platform, larger, fidelity);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    explanations[positions[i]].doublings.push_back({"nodes", predictions[i].seconds});
  }
  return explanations;
}

}  // namespace orrery::model
