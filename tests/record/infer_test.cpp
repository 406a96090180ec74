#include <fmt/format.h>

#include "tests/record/recorded.hpp"

namespace orrery::testing {
namespace {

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

  /// Of all ranks in the description's steps, with or without the collectives that the library
  /// makes.
  std::pair<double, double> described(long ranks, long side, long steps,
                                      const std::string& left_out = "allreduce") const {
    std::pair<double, double> traffic;
    for (const nlohmann::json& phase :
         json_of({"application", "show", application_, "--set", fmt::format("nodes={}", ranks),
                  "--set", fmt::format("n={}", side), "--set", fmt::format("steps={}", steps)})) {
      const std::string name = phase["phase"];
      if (name == "(total)" || name.starts_with("start_up") || phase["kind"] == left_out) continue;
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

TEST_F(Infer, IrregularPeersAreDescribedWithACaveat) {
  const ProcessResult result = infer(regular("scattered"), {{5, 50000}, {7, 50000}, {9, 50000}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file({"steps = 20", "partners = ", "the traffic of MPI_Sendrecv"});
}

TEST_F(Infer, CallsThatAppearWithSizeAreKeptWithACaveat) {
  const ProcessResult result = infer(regular("growing"), {{3, 80}, {4, 80}, {8, 80}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  expect_in_file({"collective = \"alltoall\""});
  EXPECT_TRUE(
      contains(run_orrery({"predict", "--application", application_, "--platform", "mi210"}).errors,
               "MPI_Alltoall"));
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

TEST_F(Infer, HypresMultigridFollowsTheWireOnMoreRanks) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string poisson = built_sample("poisson", {"-I/usr/include/hypre", "-lHYPRE"});
  if (poisson.empty()) GTEST_SKIP() << "hypre is not installed";
  const Command command = [&](long side) { return Words{poisson, std::to_string(side), "amg"}; };
  const ProcessResult result = infer(command, {{4, 32}, {8, 32}, {12, 32}});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  record(launcher(24) + command(32));
  // On so slow a network the noise in the computing is of no account.
  const Words question{"predict",          "--platform", "mi210",   "--set",
                       "bandwidth=10Mbps", "--set",      "nodes=24"};
  const double described =
      json_of(question + Words{"--application", application_})[0]["predicted_seconds"];
  const double replayed = json_of(question + Words{"--recording", out_})[0]["predicted_seconds"];
  EXPECT_NEAR(described / replayed, 1, 0.4);
}

}  // namespace
}  // namespace orrery::testing
