#include "calibrate/infer/infer.hpp"

#include <random>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "calibrate/infer/laws.hpp"
#include "tests/record/made_up.hpp"
#include "tests/record/recorded.hpp"

namespace orrery::testing {
namespace {

using calibrate::infer::fit_law;
using calibrate::infer::Quantity;
using calibrate::infer::Sample;
using enum recording::Operation;

nlohmann::json json_of(const Words& arguments) {
  const ProcessResult result = run_orrery(arguments + Words{"--format", "json"});
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return nlohmann::json::parse(result.output);
}

class Infer : public Recorded {
 protected:
  using Command = std::function<Words(long side)>;

  void SetUp() override { SKIP_WITHOUT_MPI("openmpi"); }

  static Command regular(const std::string& kind, const std::string& steps = "20") {
    return [=](long side) {
      return Words{program("regular_program"), kind, std::to_string(side), steps};
    };
  }

  /// From pairs of ranks and side.
  ProcessResult infer(const Command& command, const std::vector<std::pair<long, long>>& sizes) {
    Words arguments{"infer", "--out", application_, "--runs", timings_};
    for (const auto& [ranks, side] : sizes) {
      record(launcher(ranks) + command(side), {"--size", fmt::format("n={}", side)});
      arguments.push_back(out_);
    }
    return run_orrery(arguments);
  }

  /// Of all ranks in the description, with or without the collectives that the library makes.
  std::pair<double, double> described(long ranks, long side, long steps,
                                      const std::string& left_out = "allreduce") const {
    std::pair<double, double> traffic;
    for (const nlohmann::json& phase :
         json_of({"application", "show", application_, "--set", fmt::format("nodes={}", ranks),
                  "--set", fmt::format("n={}", side), "--set", fmt::format("steps={}", steps)})) {
      if (phase["phase"] == "(total)" || phase["kind"] == left_out) continue;
      traffic.first += phase["all_messages"].get<double>();
      traffic.second += phase["all_message_bytes"].get<double>();
    }
    return traffic;
  }

  /// What the real program sends, point to point.
  std::pair<double, double> sent(const Command& command, long ranks, long side) {
    const recording::Totals totals = record(launcher(ranks) + command(side)).totals;
    return {totals.messages, totals.message_bytes};
  }

  void expect_in_file(const Words& parts) const {
    for (const std::string& part : parts)
      EXPECT_TRUE(contains(read_file(application_, 1 << 16), part));
  }

  void expect_refusal(const ProcessResult& result, const std::string& cause) const {
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, cause));
    EXPECT_FALSE(std::filesystem::exists(application_) || std::filesystem::exists(timings_));
  }

  const std::string application_ = folder_ / "mine.toml";
  const std::string timings_ = folder_ / "mine.csv";
};

TEST_F(Infer, AStencilWithWallsAndItsTimingsPredictALargerRun) {
  const ProcessResult result = infer(regular("stencil"), {{8, 72}, {12, 48}, {18, 60}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_TRUE(contains(result.output, "held out"));
  expect_in_file(
      {"periodic = [false, false, false]", "8 * n^2 / py / pz", "overlap = true", "every = 10"});
  EXPECT_EQ(described(32, 96, 20), sent(regular("stencil"), 32, 96));

  const std::string model = folder_ / "model.json";
  const ProcessResult fitted = run_orrery(
      {"fit", timings_, "--application", application_, "--platform", "frontier", "--out", model});
  ASSERT_EQ(fitted.exit_code, 0) << fitted.errors;
  const Words question{"--set", "nodes=64", "--set", "n=960", "--set", "steps=20"};
  const double with_fit =
      json_of(Words{"predict", "--model", model} + question)[0]["predicted_seconds_computing"];
  const double without =
      json_of(Words{"predict", "--application", application_, "--platform", "frontier"} +
              question)[0]["predicted_seconds_computing"];
  EXPECT_NEAR(std::log(with_fit / without), 0, std::log(2));
}

TEST_F(Infer, EdgesAndCornersJoinTheirHalo) {
  const ProcessResult result = infer(regular("diagonals"), {{8, 20}, {12, 28}, {18, 24}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file({"edges = \"8 * n\"", "corners = 8"});
  EXPECT_EQ(described(27, 30, 20), sent(regular("diagonals"), 27, 30));
}

TEST_F(Infer, TheLevelsOfAMultigridOnATorusStayApart) {
  const ProcessResult result = infer(regular("multigrid"), {{4, 480}, {6, 480}, {12, 480}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file({"periodic = [true, true]", "8 * n / py", "4 * n / py", "2 * n / py"});
  EXPECT_EQ(described(20, 480, 20), sent(regular("multigrid"), 20, 480));
  const ProcessResult unseen = run_orrery({"application", "show", application_, "--set", "n=960"});
  EXPECT_EQ(unseen.exit_code, 2);
  EXPECT_TRUE(contains(unseen.errors, "requires n == 480"));
}

TEST_F(Infer, ARingRepeatsForEachOtherRank) {
  const ProcessResult result = infer(regular("ring"), {{4, 720}, {6, 1440}, {9, 720}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file({"repeat = \"ranks - 1\""});
  EXPECT_EQ(described(16, 2880, 20), sent(regular("ring"), 16, 2880));
}

TEST_F(Infer, CollectivesGoAlongTheLinesOfAGrid) {
  const ProcessResult result = infer(regular("pencils"), {{6, 72}, {8, 96}, {12, 48}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file(
      {"along = \"x\"", "4 * n^3 / ranks / px", "along = \"y\"", "4 * n^3 / ranks / py"});
}

TEST_F(Infer, IrregularPeersAreRefusedByName) {
  expect_refusal(infer(regular("scattered"), {{5, 50000}, {7, 50000}, {9, 50000}}),
                 "fits no grid and no collective. Most is from MPI_Sendrecv");
}

TEST_F(Infer, CallsThatAppearWithSizeAreRefusedByName) {
  expect_refusal(infer(regular("growing"), {{3, 80}, {4, 80}, {8, 80}}),
                 "calls change with size: MPI_Alltoall");
}

TEST_F(Infer, ItNeedsThreeSizesAndSomeSteps) {
  expect_refusal(infer(regular("ring"), {{3, 90}, {3, 90}, {5, 90}}), "three sizes or more");
  expect_refusal(infer(regular("growing", "2"), {{2, 90}, {3, 90}, {4, 90}}), "has no step");
}

TEST_F(Infer, LammpsOn27RanksFollowsFromSmallerRuns) {
  SKIP_WITHOUT_SHARED_DATA();
  if (!has_lammps()) GTEST_SKIP() << "LAMMPS is not installed";
  const ProcessResult result =
      infer([](long side) { return lammps(side, 60); }, {{8, 10}, {12, 12}, {18, 12}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  // The difference of two runs leaves the set-up out.
  const auto longer = sent([](long side) { return lammps(side, 80); }, 27, 15);
  const auto shorter = sent([](long side) { return lammps(side, 20); }, 27, 15);
  const auto [messages, bytes] = described(27, 15, 60);
  EXPECT_NEAR(messages / (longer.first - shorter.first), 1, 0.05);
  EXPECT_NEAR(bytes / (longer.second - shorter.second), 1, 0.05);
}

TEST_F(Infer, FftwGetsItsExactFormula) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string fft = built_sample("fft3d", {"-lfftw3_mpi", "-lfftw3"});
  if (fft.empty()) GTEST_SKIP() << "FFTW is not installed";
  const Command command = [&](long side) { return Words{fft, std::to_string(side), "8"}; };
  const ProcessResult result = infer(command, {{4, 48}, {6, 36}, {8, 64}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file({"16 * n^3 / ranks^2"});
  EXPECT_EQ(described(16, 64, 8), sent(command, 16, 64));
}

TEST_F(Infer, HypresMultigridIsRefused) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string poisson = built_sample("poisson", {"-I/usr/include/hypre", "-lHYPRE"});
  if (poisson.empty()) GTEST_SKIP() << "hypre is not installed";
  expect_refusal(infer([&](long side) { return Words{poisson, std::to_string(side), "amg"}; },
                       {{4, 24}, {8, 24}, {12, 24}}),
                 "MPI_Isend in hypre_");
}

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

TEST(Inference, ComputingIsOfTheStepsAlone) {
  const calibrate::Inference inference =
      calibrate::infer_application(lines([](MadeUpRank& own, int ranks) {
                                     own.compute(0.6 / ranks).call(allreduce, recording::none, 8);
                                   }),
                                   "mine");
  EXPECT_TRUE(contains(inference.application, "microseconds = \"600000 / ranks\""));
  EXPECT_EQ(inference.runs.front().steps, 12);
  EXPECT_NEAR(inference.left_out.value().computing_seconds, 0.06, 1e-6);
  EXPECT_TRUE(contains(inference.timings, "measured,mine,openmpi,1,10,10,12,all,0.72,0.72"));
  EXPECT_TRUE(inference.warnings.empty());
}

TEST(Inference, APipelineGetsAWarning) {
  const calibrate::Inference inference =
      calibrate::infer_application(lines([](MadeUpRank& own, int ranks) {
                                     if (own.rank > 0) own.call(receive, own.rank - 1);
                                     own.compute(1);
                                     if (own.rank + 1 < ranks) own.call(send, own.rank + 1, 800);
                                     own.call(allreduce, recording::none, 8);
                                   }),
                                   "mine");
  EXPECT_TRUE(contains(inference.application, "Warning: even on a perfect network"));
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
