#include "calibrate/fit/fit.hpp"

#include <random>

#include <fmt/format.h>

#include "calibrate/fit/structure.hpp"
#include "calibrate/fit/validate.hpp"
#include "calibrate/metg.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using namespace calibrate;

/// An invented machine, known by closed forms that share no code with the model.
class Fit : public ::testing::Test {
 protected:
  static constexpr double pair_seconds = 2e-12;
  static constexpr double launch_seconds = 25e-6;
  static constexpr double tile = 7 * 1024;
  static constexpr double link_bytes_per_second = 10e9;

  static double message_seconds(double bytes) {
    return bytes < 32768 ? 6e-6 + bytes / (0.3 * link_bytes_per_second)
                         : 30e-6 + bytes / (0.8 * link_bytes_per_second);
  }

  static double force_seconds(double targets, double sources) {
    return launch_seconds + std::ceil(targets / tile) * tile * sources * pair_seconds;
  }

  static double nbody_seconds(double nodes, double bodies) {
    return 10 * ((nodes - 1) * message_seconds(16 * bodies / nodes) + launch_seconds +
                 bodies * bodies / nodes * pair_seconds);
  }

  /// With 2% noise, and one repetition in twelve up to five times too slow.
  void observe(const std::string& settings, double seconds) {
    Observation& observation = observations_.emplace_back(Observation{.run = run_of(settings)});
    for (int repetition = 0; repetition < 3; ++repetition) {
      const double outlier =
          random_() % 12 == 0 ? 1.5 + static_cast<double>(random_() % 35) / 10 : 1;
      observation.measured_seconds.push_back(seconds * outlier * std::exp(0.02 * normal_(random_)));
    }
  }

  void observe_nbody(std::initializer_list<long> node_counts) {
    for (const long nodes : node_counts) {
      for (const long bodies : {33000, 40000, 50000, 150000, 1000000}) {
        observe(fmt::format("workload=nbody device=gpu transfer=direct mode=blocking steps=10 "
                            "nodes={} bodies={}",
                            nodes, bodies),
                nbody_seconds(nodes, bodies));
      }
    }
  }

  static double value_in(const model::Model& model, const std::string& name) {
    const model::Parameter* parameter = model.costs.parameters.find(name);
    EXPECT_TRUE(parameter != nullptr && parameter->fitted) << name;
    return parameter == nullptr ? 0 : parameter->value;
  }

  platforms::Platform platform_ = platforms::new_platform(
      {{"nodes", "4"}, {"gpus", "1"}, {"bandwidth", "10GBps"}, {"latency", "1us"}});
  std::vector<Observation> observations_;
  std::mt19937 random_{7};
  std::normal_distribution<double> normal_;
};

TEST_F(Fit, ProbesGiveBackTheParameters) {
  for (long bytes = 8; bytes <= 1 << 24; bytes *= 2)
    observe(fmt::format("workload=pingpong nodes=2 bytes={}", bytes), message_seconds(bytes));
  for (long targets = 500; targets < 200000; targets = targets * 5 / 4) {
    for (const long sources : {512, 100000}) {
      observe(
          fmt::format("workload=force_kernel device=gpu targets={} bodies={}", targets, sources),
          force_seconds(targets, sources));
    }
  }
  const model::Model model = fit(observations_, platform_);
  EXPECT_EQ(model.costs.network_breaks_bytes, std::vector<long>{32768});
  EXPECT_NEAR(value_in(model, "network.efficiency"), 0.3, 0.03);
  EXPECT_NEAR(value_in(model, "network.from_32768.efficiency"), 0.8, 0.03);
  EXPECT_NEAR(value_in(model, "network.from_32768.overhead") - value_in(model, "network.overhead"),
              24e-6, 2e-6);
  EXPECT_NEAR(value_in(model, "gpu.hip.forces.single.one_sided.tile") / tile, 1, 0.02);
  EXPECT_NEAR(value_in(model, "gpu.hip.forces.single.one_sided.pair") / pair_seconds, 1, 0.03);
  EXPECT_NEAR(value_in(model, "gpu.hip.launch") / launch_seconds, 1, 0.1);
}

TEST_F(Fit, WholeRunsAlonePredictLargerOnes) {
  observe_nbody({1, 2, 4, 8, 16});
  const Validation validation = validate(observations_, platform_, Condition("nodes>8"));
  EXPECT_NEAR(value_in(validation.model, "gpu.hip.forces.single.one_sided.pair") / pair_seconds, 1,
              0.03);
  const Accuracy accuracy = accuracy_of(validation.comparisons);
  EXPECT_EQ(accuracy.runs, 5);
  EXPECT_LT(accuracy.mean_error, *accuracy.ideal_error);
  EXPECT_LT(accuracy.median_error, 0.08);
  EXPECT_GE(accuracy.coverage, 0.7);
}

TEST_F(Fit, DoubtGrowsWithDistanceAndWithAssumptions) {
  observe_nbody({1, 2});
  const model::Model model =
      model::parse_model(model_text(fit(observations_, platform_)), "model.json");
  std::vector<scenarios::Run> runs;
  for (const char* how :
       {"nodes=2", "nodes=8", "nodes=64", "nodes=64 runtime=starpu", "nodes=2 precision=double"}) {
    runs.push_back(run_of(fmt::format("workload=nbody device=gpu steps=10 bodies=400000 {}", how)));
  }
  const auto answers = calibrate::predict(model, platform_, runs);
  const auto width = [&](int i) { return answers[i].high_seconds / answers[i].low_seconds; };
  EXPECT_LT(width(0), width(1));
  EXPECT_LT(width(1), width(2));
  EXPECT_LT(width(2), width(3));
  EXPECT_GT(width(4), 3);
  EXPECT_EQ(answers[0].basis, model::Basis::fitted);
  EXPECT_EQ(answers[3].basis, model::Basis::assumed);
  EXPECT_TRUE(contains(answers[2].warnings.at(0), "far outside"));
  EXPECT_NEAR(calibrate::predict(model, platform_.with("gpu_speed", "2x"), runs)[0].seconds /
                  answers[0].seconds,
              0.5, 0.02);
}

TEST_F(Fit, FindsTheAlgorithmThatASiteHasChosen) {
  // Open MPI's own rules never take a ring on these rank counts.
  for (const double nodes : {4, 8, 16, 32}) {
    for (long bytes = 8; bytes <= 1 << 21; bytes *= 4) {
      const double rounds = bytes < 4096 ? std::log2(nodes) : 2 * (nodes - 1);
      const double each = static_cast<double>(bytes) / (bytes < 4096 ? 1 : nodes);
      observe(fmt::format("workload=allreduce nodes={} bytes={}", nodes, bytes),
              rounds * (6e-6 + each / (0.5 * link_bytes_per_second)));
    }
  }
  const model::Model model =
      model::parse_model(model_text(fit(observations_, platform_)), "model.json");
  const std::vector runs{run_of("workload=allreduce nodes=256 bytes=2^15"),
                         run_of("workload=allreduce nodes=48 bytes=32")};
  const auto answers = calibrate::predict(model, platform_, runs);
  EXPECT_EQ(answers[0].outcome.algorithms.at(0).algorithm, "ring");
  EXPECT_EQ(answers[0].outcome.algorithms.at(0).origin, "fitted");
  EXPECT_NEAR(answers[0].seconds / (510 * 6e-6), 1, 0.1);
  EXPECT_EQ(answers[1].outcome.algorithms.at(0).algorithm, "recursive_doubling");
}

TEST_F(Fit, EstimatesOtherJobsTraffic) {
  // The backbone carries 4 nodes' links in all, and others leave 40% of it.
  for (const double nodes : {2, 4, 8, 16}) {
    for (const long bytes : {1 << 22, 1 << 24, 1 << 26}) {
      const double slowdown = std::max(1.0, nodes / (4 * 0.4));
      observe(fmt::format("workload=flows nodes={} bytes={}", nodes, bytes),
              slowdown * static_cast<double>(bytes) / link_bytes_per_second);
      observe(fmt::format("workload=pingpong nodes=2 bytes={}", bytes + static_cast<long>(nodes)),
              static_cast<double>(bytes) / link_bytes_per_second);
    }
  }
  const auto tapered = platform_.with("nodes", "16").with("oversubscription", "4");
  EXPECT_DOUBLE_EQ(
      fit(observations_, tapered, {.estimated = {"traffic"}}).platform.other_jobs().traffic, 0.6);
}

TEST_F(Fit, RefusesWhatItCannotUse) {
  const auto refusal_of = [&](const std::string& rows) {
    const std::vector tables{scenarios::parse_run_table(
        "machine,origin,workload,bodies,workers_per_node,seconds\n" + rows, "runs.csv")};
    return refusal([&] { fit(observations_of(tables, platform_), platform_); });
  };
  EXPECT_TRUE(contains(refusal_of(",predicted,nbody,8,1,1\n"), "only predicted or emulated"));
  EXPECT_TRUE(contains(refusal_of(",,nbody,8,1,1\n,,nbody,8,1,2\n"), "too little data"));
  EXPECT_TRUE(contains(refusal_of("a,,nbody,8,1,1\nb,,nbody,9,1,1\n"),
                       "runs.csv:3: this row is from machine 'b'"));
  EXPECT_TRUE(contains(refusal_of(",,nbody,8,1,\n"), "runs.csv:2: seconds is empty"));
  EXPECT_TRUE(contains(refusal_of(",,nbody,8,64,1\n"), "runs.csv:2: impossible layout"));
}

TEST(Segments, AStraightLineStaysOnePiece) {
  std::vector<SizedTime> points;
  for (int i = 0; i < 20; ++i)
    points.push_back({std::exp2(i), (1e-6 + std::exp2(i) * 1e-9) * (i % 2 == 0 ? 1.02 : 0.98)});
  const std::vector<Segment> segments = fit_segments(points);
  ASSERT_EQ(segments.size(), 1U);
  EXPECT_NEAR(segments[0].slope_seconds, 1e-9, 3e-11);
}

TEST(Condition, ComparesNumbersAndNames) {
  const scenarios::Run run = run_of("workload=nbody runtime=starpu nodes=16 bodies=65536");
  for (const char* text :
       {"nodes>=16", "nodes > 9", "bodies=2^16", "runtime=mpp,StarPU and nodes<17", "nodes!=4"}) {
    EXPECT_TRUE(Condition(text).matches(run)) << text;
  }
  for (const char* text : {"nodes>16", "nodes<=15", "width=4", "runtime!=starpu"})
    EXPECT_FALSE(Condition(text).matches(run)) << text;
  EXPECT_TRUE(contains(refusal([] { Condition("ndoes>2"); }), "did you mean 'nodes'"));
  EXPECT_TRUE(contains(refusal([] { Condition("nodes"); }), "not a condition"));
}

TEST(Metg, IsTwiceAConstantOverhead) {
  std::vector<scenarios::Row> rows;
  for (long iterations = 1; iterations < 1L << 34; iterations *= 8) {
    rows.push_back(
        {.run = run_of(fmt::format(
             "workload=taskgraph kernel=compute_bound width=8 steps=10 nodes=4 iterations={}",
             iterations)),
         .seconds = 20 * (3e-6 + static_cast<double>(iterations) * 1e-9)});
  }
  const auto curves = efficiency_curves(rows);
  ASSERT_EQ(curves.size(), 1U);
  EXPECT_NEAR(metg_of(curves[0], 0.5).value().seconds, 6e-6, 1e-9);
}

}  // namespace
}  // namespace orrery::testing
