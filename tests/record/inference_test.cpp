#include <random>

#include <fmt/format.h>

#include "calibrate/infer/infer.hpp"
#include "calibrate/infer/laws.hpp"
#include "tests/record/made_up.hpp"
#include "tests/record/recorded.hpp"

// Inference from made-up recordings, whose true times are known.

namespace orrery::testing {
namespace {

using calibrate::infer::fit_law;
using calibrate::infer::Quantity;
using calibrate::infer::Sample;
using enum recording::Operation;

/// Twelve steps between a long set-up and a long end, at three sizes.
std::vector<recording::Recording> lines(const std::function<void(MadeUpRank&, int ranks)>& step) {
  std::vector<recording::Recording> recordings;
  for (const int ranks : {4, 6, 10}) {
    recordings.push_back(made_up(ranks, [&](MadeUpRank& own) {
      own.compute(100).call(bcast, 0, 1 << 20).compute(50);
      for (int number = 0; number < 12; ++number) step(own, ranks);
      own.compute(30).call(barrier);
    }));
  }
  return recordings;
}

TEST(Inference, TheStepsAndTheStartUpAreKeptApart) {
  const calibrate::Inference inference =
      calibrate::infer_application(lines([](MadeUpRank& own, int ranks) {
                                     own.compute(0.6 / ranks).call(allreduce, recording::none, 8);
                                   }),
                                   "mine");
  EXPECT_TRUE(contains(inference.application, "microseconds = \"600000 / ranks\""));
  EXPECT_EQ(inference.runs.front().steps, 12);
  EXPECT_NEAR(inference.runs.front().start_up_seconds, 180, 1e-4);
  EXPECT_NEAR(inference.left_out.value().described.computing_seconds, 0.06, 1e-6);
  EXPECT_TRUE(contains(inference.timings, "measured,mine,openmpi,1,10,10,12,all,180.72,0.72"));
  EXPECT_TRUE(inference.caveats.empty());
}

/// Made-up programs, recorded on 4, 6 and 10 ranks and asked about more.
class InferredProgram : public ::testing::Test {
 protected:
  using Step = std::function<void(MadeUpRank&, int ranks, int step)>;

  static constexpr int steps = 8;
  static constexpr double bytes_per_second = 0.9 * 125e6;

  Words recorded(const Step& step) const {
    Words folders;
    for (const int ranks : {4, 6, 10}) {
      const std::filesystem::path folder =
          folders.emplace_back(folder_ / fmt::format("run-{}", ranks));
      write_file(folder / recording::manifest_name, recording::manifest_text({}));
      const auto program = [&](MadeUpRank& own) {
        for (int number = 0; number < steps; ++number) step(own, ranks, number);
      };
      for (long rank = 0; const std::string& file : made_up_files(ranks, program))
        write_file(folder / recording::calls_name(rank++), file);
    }
    return folders;
  }

  nlohmann::json scaled(const Step& step, const Words& more = {}) const {
    return json_of(Words{"scale", "--nodes", "40", "--set", "bandwidth=1Gbps"} + recorded(step) +
                   more)
        .back();
  }

  double seconds_a_step(const Step& step) const {
    return scaled(step)["predicted_seconds"].get<double>() / steps;
  }

  static void pipeline(MadeUpRank& own, int ranks, int /*step*/) {
    if (own.rank > 0) own.call(receive, own.rank - 1);
    own.compute(0.1);
    if (own.rank + 1 < ranks) own.call(send, own.rank + 1, 10'000'000);
    own.call(allreduce, recording::none, 8);
  }

  const TemporaryFolder folder_;
};

TEST_F(InferredProgram, APipelineTakesAllItsStagesInTurn) {
  EXPECT_NEAR(seconds_a_step(pipeline) / (40 * 0.1 + 39 * 1e7 / bytes_per_second), 1, 0.02);
}

TEST_F(InferredProgram, UnevenWorkTakesAsLongAsItsBusiestRank) {
  const double seconds = seconds_a_step([](MadeUpRank& own, int ranks, int step) {
    own.compute(2.0 / ranks + (own.rank == step % ranks ? 0.3 : 0)).call(barrier);
  });
  EXPECT_NEAR(seconds / (2.0 / 40 + 0.3), 1, 0.1);
}

TEST_F(InferredProgram, ARankWithARoleOfItsOwnIsABottleneck) {
  const double seconds = seconds_a_step([](MadeUpRank& own, int ranks, int) {
    if (own.rank != 1) own.compute(0.01).call(send, 1, 1'000'000);
    for (int other = 0; own.rank == 1 && other < ranks; ++other) {
      if (other != 1) own.call(receive, other);
    }
    own.call(barrier);
  });
  EXPECT_NEAR(seconds / (0.01 + 39 * 1e6 / bytes_per_second), 1, 0.05);
}

TEST_F(InferredProgram, ASolversIterationsBecomeASize) {
  const Step solve = [](MadeUpRank& own, int, int step) {
    own.call(barrier);
    for (int iteration = 0; iteration < 20 + step % 2 * 10; ++iteration)
      own.compute(0.01).call(allreduce, recording::none, 8);
  };
  const nlohmann::json row = scaled(solve, {"--set", "solver_iterations=100", "--set", "steps=50"});
  EXPECT_NEAR(row["predicted_seconds"].get<double>() / (50 * 100 * 0.01), 1, 0.04);
}

TEST_F(InferredProgram, ItsErrorAndItsCaveatsReachEveryAnswer) {
  const Words folders = recorded(
      [](MadeUpRank& own, int ranks, int) { own.compute(ranks < 10 ? 0.1 : 0.2).call(barrier); });
  const std::string application = folder_ / "mine.toml";
  const std::string model = folder_ / "model.json";
  ASSERT_EQ(
      run_orrery(Words{"infer", "--out", application, "--runs", folder_ / "mine.csv"} + folders)
          .exit_code,
      0);
  ASSERT_EQ(run_orrery({"fit", folder_ / "mine.csv", "--application", application, "--platform",
                        "mi210", "--out", model})
                .exit_code,
            0);
  const Words question{"predict", "--model",         model, "--set", "nodes=10",
                       "--set",   "ranks_per_node=1"};
  const nlohmann::json row = json_of(question)[0];
  EXPECT_GT(row["high_seconds"].get<double>() / row["predicted_seconds"].get<double>(), 2);
  EXPECT_TRUE(contains(run_orrery(question).errors, "miss the time of the largest by -5"));
}

TEST_F(InferredProgram, ScaleNeverCallsRanksOnOneMachineNodes) {
  const Words folders = recorded(pipeline);
  for (const nlohmann::json& row : json_of(Words{"scale"} + folders)) {
    if (row["origin"] == "measured") {
      EXPECT_EQ(row["nodes"], 1);
    }
  }
  const std::string model = folder_ / "model.json";
  const ProcessResult result =
      run_orrery(Words{"scale", "--out", folder_ / "report.html", "--save-model", model} + folders);
  EXPECT_TRUE(contains(result.output, "recorded on 4, 6 and 10 ranks of one machine"));
  EXPECT_TRUE(contains(read_file(folder_ / "report.html", 1 << 22), "ranks of one machine"));
  EXPECT_NEAR(json_of({"predict", "--model", model, "--set", "nodes=20"})[0]["predicted_seconds"]
                      .get<double>() /
                  (steps * 20 * 0.1),
              1, 0.03);
  EXPECT_TRUE(contains(run_orrery(Words{"scale", model} + folders).errors,
                       "give recordings or timings, not both"));
}

TEST(Partners, RepeatsTakeAsLongAsTheSameExchangesOneByOne) {
  const TemporaryFolder folder;
  for (const char* bytes : {"8", "4000", "400000"}) {
    const auto row_with = [&](const std::string& phases) {
      const std::string file = folder.write(
          "mine.toml",
          "name = 'mine'\nperiodic = true\n[[phase]]\nname = 'a'\nrepeat = 200\n" + phases);
      return json_of({"predict", "--application", file, "--platform", "mi210", "--set", "nodes=6",
                      "--no-noise"})[0];
    };
    const double halos = row_with(fmt::format("halo = [{}]", bytes))["predicted_seconds"];
    const double partners =
        row_with(fmt::format("partners = 2\nbytes = '2 * {}'", bytes))["predicted_seconds"];
    EXPECT_NEAR(partners / halos, 1, 0.03) << bytes;
  }
}

TEST(Inference, TimingsOfComputingAloneLeaveTheNetworkAssumed) {
  const TemporaryFolder folder;
  const std::string application = folder.write("mine.toml", R"(name = "mine"
[[phase]]
name = "computing"
work = "6000 / ranks"
seconds_per_unit = 1e-6
[[phase]]
name = "sum"
collective = "allreduce"
bytes = 1e8
)");
  const Words question{"--set",     "nodes=6", "--set", "steps=10", "--set", "timed=computing,all",
                       "--no-noise"};
  const nlohmann::json stated =
      json_of(Words{"predict", "--application", application, "--platform", "mi210"} + question);
  EXPECT_NEAR(stated[0]["predicted_seconds"], 0.01, 3e-4);
  const std::string timings = folder.write(
      "mine.csv",
      "nodes,steps,timed,seconds\n2,10,computing,0.06\n3,10,computing,0.04\n4,10,computing,0.03\n");
  ASSERT_EQ(run_orrery({"fit", timings, "--application", application, "--platform", "mi210",
                        "--out", folder / "model.json"})
                .exit_code,
            0);
  const nlohmann::json fitted =
      json_of(Words{"predict", "--model", folder / "model.json"} + question);
  EXPECT_NEAR(fitted[0]["predicted_seconds"], 0.02, 4e-4);
  EXPECT_NEAR(fitted[1]["predicted_seconds_sum"].get<double>() /
                  stated[1]["predicted_seconds_sum"].get<double>(),
              1, 0.02);
  EXPECT_EQ(fitted[1]["basis"], "assumed");
}

TEST(Laws, ExactFormulasOfSeededProblemsHoldAtAnUnseenSize) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const auto bytes = static_cast<double>(4 << random() % 4);
    const auto ghosts = static_cast<double>(random() % 3 * 2);
    const auto face = [&](Sample sample) {
      sample.value = bytes;
      for (int axis = 0; axis < 3; ++axis)
        sample.value *=
            1 << axis == sample.along
                ? 1
                : sample.sizes.at("n") / static_cast<double>(sample.sides.at(axis)) + ghosts;
      return sample;
    };
    std::vector<Sample> samples;
    for (const scenarios::Triple& sides : {scenarios::Triple{2, 2, 2}, {4, 2, 2}, {3, 3, 3}}) {
      const auto side = static_cast<double>(12 * (samples.size() + 3 + random() % 3));
      for (const int along : {1, 2, 4}) samples.push_back(face({{{"n", side}}, sides, along}));
    }
    const Sample unseen = face({{{"n", 1200}}, {16, 10, 8}, 2});
    const calibrate::infer::Law law = fit_law(samples, 3, Quantity::halo_bytes);
    EXPECT_NEAR(law.value(unseen) / unseen.value, 1, 1e-3) << law.text(2);
  }
}

TEST(Laws, APowerLawIsTheLastResort) {
  std::vector<Sample> samples;
  for (const long ranks : {4, 8, 16, 32})
    samples.push_back({{}, {ranks, 1, 1}, 0, 1e5 * std::pow(ranks, -1.4)});
  EXPECT_EQ(fit_law(samples, 1, Quantity::other_bytes).text(0), "100000 * ranks^(-1.400)");
}

}  // namespace
}  // namespace orrery::testing
