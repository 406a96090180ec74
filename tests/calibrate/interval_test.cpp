#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "calibrate/fit/sampling.hpp"
#include "calibrate/posterior/posterior.hpp"
#include "tests/calibrate/synthetic_machine.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using calibrate::Observation;

TEST(Interval, HoldsNineInTenRunsOfSyntheticMachines) {
  constexpr std::array node_counts{1, 2, 3, 4, 8, 16};
  constexpr int machines = 200;
  constexpr int repetitions = 5;
  std::array<double, node_counts.size()> coverage{};
  for (unsigned seed = 0; seed < machines; ++seed) {
    SyntheticMachine machine(seed);
    const model::Model model = calibrate::fit(machine.small_runs(), machine.platform());
    std::vector<scenarios::Run> runs;
    for (const long nodes : node_counts)
      runs.push_back(SyntheticMachine::nbody(nodes, machine.between(16e3, 450e3)));
    const auto answers = calibrate::predict(model, model.platform, runs);
    for (std::size_t i = 0; i < runs.size(); ++i) {
      for (const double seconds : machine.measure(runs[i], repetitions).measured_seconds) {
        if (seconds >= answers[i].low_seconds && seconds <= answers[i].high_seconds)
          coverage.at(i) += 1.0 / machines / repetitions;
      }
    }
  }
  double mean = 0;
  for (std::size_t i = 0; i < coverage.size(); ++i) {
    fmt::print("{} node(s): {:.1f}% covered\n", node_counts.at(i), 100 * coverage.at(i));
    mean += coverage.at(i) / static_cast<double>(coverage.size());
  }
  fmt::print("all: {:.1f}% covered\n", 100 * mean);
  EXPECT_GE(mean, 0.85);
  EXPECT_LE(mean, 0.95);
}

/// Shipped ones, and none.
std::vector<model::Model> some_models() {
  std::vector models{model::read_model("h200"), model::read_model("mi210")};
  models.push_back({.platform = models.front().platform});
  return models;
}

TEST(Interval, NeverBeatsTheWire) {
  SyntheticMachine random(1);
  for (const model::Model& model : some_models()) {
    for (int trial = 0; trial < 6; ++trial) {
      const double rate = std::round(random.between(1e7, 1e11));
      const double bytes = std::round(random.between(1e4, 2e8));
      const double nodes = std::round(random.between(2, 24));
      const auto on = [&](const char* workload, double count) {
        return run_of(fmt::format("workload={} nodes={} bytes={:.0f}", workload, count, bytes));
      };
      const std::vector runs{
          on("pingpong", 2), on("allgather", nodes), on("allreduce", nodes),
          run_of(fmt::format("workload=taskgraph pattern=all_to_all steps=11 nodes={0} width={0} "
                             "workers_per_node=1 output_bytes={1:.0f}",
                             nodes, bytes))};
      // What one node must receive, whatever the algorithm.
      const std::array least_bytes{bytes, (nodes - 1) * bytes, bytes, 10 * (nodes - 1) * bytes};
      const auto answers = calibrate::predict(
          model, model.platform.with("bandwidth", fmt::format("{:.0f}Bps", rate)), runs);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        EXPECT_GE(answers[i].low_seconds, least_bytes.at(i) / rate)
            << describe(runs[i]) << " at " << rate;
        EXPECT_LE(answers[i].low_seconds, answers[i].seconds);
        EXPECT_LE(answers[i].seconds, answers[i].high_seconds);
      }
    }
  }
}

TEST(Interval, NeverBeatsADevicesPeak) {
  SyntheticMachine random(2);
  for (const model::Model& model : some_models()) {
    for (const char* gpu : {"l4", "a100", "h200", "mi210", "mi300x"}) {
      const platforms::Platform platform = model.platform.with("gpu_model", gpu);
      const platforms::Node& node = platform.nodes().front();
      const double bodies = std::round(random.between(1e5, 1e7));
      const double nodes = std::round(random.between(1, 16));
      const double passes = std::round(random.between(10, 1e4));
      const auto on_gpus = [&](const std::string& settings) {
        return run_of(
            fmt::format("device=gpu steps=10 workers_per_node=1 nodes={} {}", nodes, settings));
      };
      const std::vector runs{
          on_gpus(fmt::format("workload=nbody bodies={:.0f}", bodies)),
          on_gpus(fmt::format("workload=nbody bodies={:.0f} precision=double", bodies)),
          on_gpus(fmt::format("workload=taskgraph kernel=memory_bound width={} iterations={} "
                              "scratch_bytes=2^30",
                              nodes, passes))};
      // A pair takes 18 flops, and a pass moves a sixteenth of its scratch memory.
      const double flops = 10 * 18 * bodies * bodies / nodes;
      const std::array least_seconds{flops / node.gpu_flops_per_second,
                                     flops / node.gpu_fp64_flops_per_second,
                                     10 * passes * (1 << 26) / node.gpu_memory_bytes_per_second};
      const auto answers = calibrate::predict(model, platform, runs);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        EXPECT_GE(answers[i].low_seconds, least_seconds.at(i))
            << describe(runs[i]) << " on " << gpu;
      }
    }
  }
}

TEST(Interval, ReachesFurtherUpThanDownNearTheWire) {
  const model::Model model = model::read_model("h200");
  const std::vector runs{run_of("workload=pingpong nodes=2 bytes=125000000")};
  const calibrate::Prediction answer =
      calibrate::predict(model, model.platform.with("bandwidth", "1Gbps"), runs).front();
  EXPECT_GE(answer.low_seconds, 1);
  EXPECT_GT(answer.high_seconds / answer.seconds, 2 * answer.seconds / answer.low_seconds);
}

TEST(Interval, IsTheSameForRowsInAnyOrder) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SyntheticMachine machine(seed);
    std::vector<std::string> rows;
    for (const Observation& observation : machine.small_runs()) {
      const scenarios::Run& run = observation.run;
      // Past max_fitted_repetitions, so that some are left out.
      for (const double seconds : machine.measure(run, run.nodes == 2 ? 60 : 4).measured_seconds) {
        rows.push_back(fmt::format("nbody,gpu,direct,blocking,10,{},{},{}\n", run.nodes,
                                   column_text(run, "bodies"), seconds));
      }
    }
    const auto fitted_text = [&] {
      std::string text = "workload,device,transfer,mode,steps,nodes,bodies,seconds\n";
      for (const std::string& row : rows) text += row;
      const std::vector tables{scenarios::parse_run_table(text, "runs.csv")};
      return model_text(calibrate::fit(calibrate::observations_of(tables, machine.platform()),
                                       machine.platform()));
    };
    const std::string as_run = fitted_text();
    std::ranges::sort(rows);
    EXPECT_EQ(fitted_text(), as_run);
    std::ranges::shuffle(rows, std::mt19937(seed));
    EXPECT_EQ(fitted_text(), as_run);
  }
}

TEST(Interval, CountsMessagesAsWellAsNodesForWhatWasMeasured) {
  const auto graph = [](const char* pattern, long nodes, long iterations) {
    return run_of(
        fmt::format("workload=taskgraph pattern={0} kernel=compute_bound steps=20 "
                    "workers_per_node=1 nodes={1} width={1} iterations={2}",
                    pattern, nodes, iterations));
  };
  std::vector<Observation> observations;
  for (const long nodes : {4, 256}) {
    for (const long iterations : {16, 1024, 65536}) {
      observations.push_back({graph("stencil_1d", nodes, iterations),
                              {20 * (8e-6 + 1e-8 * static_cast<double>(iterations))}});
    }
  }
  model::Model model = calibrate::fit(observations, platforms::new_platform({{"nodes", "256"}}));
  const std::vector runs{graph("stencil_1d", 256, 512), graph("all_to_all", 256, 512)};
  // A model of format 1 may lack the message counts.
  auto stored = nlohmann::json::parse(model_text(model));
  stored["format"] = 1;
  for (auto& run : stored["runs"]) run.erase("messages");
  for (const model::Model& each : {model, model::parse_model(stored.dump(), "stored.json")}) {
    const auto answers = calibrate::predict(each, each.platform, runs);
    EXPECT_EQ(answers[0].evidence.doublings, 0);
    EXPECT_NE(answers[0].basis, model::Basis::extrapolated);
    EXPECT_NEAR(answers[1].evidence.doublings, std::log2(256 / 3.0), 0.2);
    EXPECT_NE(answers[1].basis, model::Basis::fitted);
    EXPECT_TRUE(contains(answers[1].warnings.at(0), "over twice the messages"));
  }
}

TEST(Thinning, KeepsEveryValueOfEachAxis) {
  std::vector<Observation> sweep;
  for (long bodies = 1000; bodies < 31'000; bodies += 1000) {
    for (long nodes = 1; nodes <= 8; ++nodes)
      sweep.push_back({SyntheticMachine::nbody(nodes, static_cast<double>(bodies))});
  }
  // Every second or fourth run of the sweep would lose whole node counts.
  for (const std::size_t most : {60U, 120U}) {
    std::set<long> node_counts;
    std::set<std::string> sizes;
    const std::vector<Observation> kept = calibrate::representative(sweep, most);
    for (const Observation& observation : kept) {
      node_counts.insert(observation.run.nodes);
      sizes.insert(column_text(observation.run, "bodies"));
    }
    EXPECT_EQ(kept.size(), most);
    EXPECT_EQ(node_counts.size(), 8U);
    EXPECT_EQ(sizes.size(), 30U);
  }
}

}  // namespace
}  // namespace orrery::testing
