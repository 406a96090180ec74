// What a table or a model says about a question takes effect.

#include <fmt/format.h>

#include "api/orrery/orrery.hpp"
#include "tests/cli/answers.hpp"

namespace orrery::testing {
namespace {

class PlatformColumns : public ::testing::Test {
 protected:
  std::string table(const std::string& rows, const std::string& more_columns = "Bandwidth") const {
    return folder_.write("runs.csv",
                         fmt::format("workload,nodes,bytes,{}\n{}", more_columns, rows));
  }

  static void expect_refused(const std::string& command, const std::string& cause) {
    const ProcessResult result = run_orrery(split(command, ' '));
    EXPECT_EQ(result.exit_code, 2) << command;
    EXPECT_TRUE(contains(result.errors, cause));
  }

  TemporaryFolder folder_;
};

TEST_F(PlatformColumns, EachRowIsPredictedOnItsOwnPlatformInTheOrderAsked) {
  const auto rows = answer_to("predict --model mi210 --runs " +
                              table("pingpong,2,1e9,1Gbps\npingpong,2,1e9,4Gbps\n"
                                    "pingpong,2,2e9,1Gbps\npingpong,2,1e9,\n"));
  ASSERT_EQ(rows.size(), 4U);
  // A long message takes its bits over the rate, of which the model assumes 90%.
  const std::array wire_seconds{8.0, 2.0, 16.0, 0.04};
  for (std::size_t row = 0; row < rows.size(); ++row)
    EXPECT_NEAR(rows[row]["predicted_seconds"].get<double>() * 0.9 / wire_seconds[row], 1, 0.02);
  EXPECT_EQ(rows[1]["bandwidth"], "4Gbps");
  EXPECT_EQ(rows[1]["settings"], "bandwidth=4Gbps");
}

TEST_F(PlatformColumns, TheyAreAlternativesWhereEachHasTheSameRuns) {
  const std::string same = table("pingpong,2,1e9,1Gbps\npingpong,2,1e9,4Gbps\n");
  const auto rows = answer_to("compare --model mi210 --set steps=2 --runs " + same);
  EXPECT_NEAR(rows.at(1)["ratio"].get<double>(), 0.25, 0.005);
  expect_refused("predict --model mi210 --set bandwidth=2x --runs " + same, "set twice");
  expect_refused("measure --dry-run --out " + folder_ / "o" + " --runs " + same,
                 "runs.csv:2: a real machine");
  expect_refused(
      "compare --model mi210 --runs " + table("pingpong,2,8,1Gbps\npingpong,2,9,4Gbps\n"),
      "give every platform the same runs");
  expect_refused("predict --model mi210 --runs " + table("pingpong,2,8,1Gbps\npingpong,2,8,fast\n"),
                 "runs.csv:3: cannot set bandwidth=fast");
  expect_refused("predict --model mi210 --runs " + table("pingpong,2,8,1Gbps\n", "bandwith"),
                 "did you mean 'bandwidth'?");
}

TEST_F(PlatformColumns, AFitTakesTheOneThatItsRowsShare) {
  const std::string model = folder_ / "m.json";
  const std::string fit = "fit --platform mi210 --out " + model + ' ';
  answer_to(fit + table("pingpong,2,1e8,1Gbps,1\npingpong,2,2e8,125MBps,2\n", "bandwidth,seconds"));
  const auto doubled = answer_to("predict --set bytes=2e8 --set bandwidth=2Gbps --model " + model);
  EXPECT_NEAR(doubled.at(0)["predicted_seconds"].get<double>(), 1, 0.05);
  expect_refused(
      fit + table("pingpong,2,1e8,1Gbps,1\npingpong,2,1e8,2Gbps,0.5\n", "bandwidth,seconds"),
      "runs.csv:3: this row's platform");
}

TEST_F(PlatformColumns, AUsersOwnColumnNeverTakesTheNameOfAnAnswer) {
  const auto row =
      answer_to("predict --model mi210 --runs " + table("pingpong,2,8,mine\n", "platform")).at(0);
  EXPECT_EQ(row["platform"], "the model's");
  EXPECT_EQ(row["input_platform"], "mine");
}

class LeftOutColumns : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string application = folder_ / "heat.toml";
    ASSERT_EQ(run_orrery({"application", "new", "stencil", "--out", application}).exit_code, 0);
    const std::string timings =
        folder_.write("timings.csv",
                      "nodes,ranks_per_node,workers_per_node,side,steps,seconds\n"
                      "1,4,4,768,50,40\n2,4,4,768,50,20.4\n4,4,4,768,50,10.5\n");
    answer_to(fmt::format("fit {} --application {} --platform mi210 --out {}", timings, application,
                          model_));
  }

  TemporaryFolder folder_;
  std::string model_ = folder_ / "model.json";
};

TEST_F(LeftOutColumns, TakeTheValueThatAllFittedRunsShareHoweverTheQuestionIsPut) {
  const std::string predict = "predict --model " + model_ + ' ';
  for (const std::string& question :
       {std::string("--set nodes=4"), folder_.write("q.toml", "nodes = [4]"),
        "--runs " + folder_.write("q.csv", "nodes,side\n4,\n"),
        "--set nodes=4 --runs " + folder_.write("other.csv", "nodes,steps\n2,50\n")}) {
    const auto row = answer_to(predict + question).at(0);
    EXPECT_NEAR(row["predicted_seconds"].get<double>(), 10.5, 0.3) << question;
    EXPECT_EQ(row["side"], 768) << question;
    EXPECT_EQ(row["ranks_per_node"], 4) << question;
  }
  EXPECT_NEAR(Predictor::load(model_).predict({{"nodes", "4"}}).seconds, 10.5, 0.3);
  EXPECT_TRUE(contains(run_orrery(split(predict + "--set nodes=4", ' ')).errors, "side=768"));
}

TEST_F(LeftOutColumns, GiveWayToWhatTheQuestionSays) {
  const std::string predict = "predict --model " + model_ + " --set nodes=4 --set ";
  EXPECT_NEAR(answer_to(predict + "steps=100").at(0)["predicted_seconds"].get<double>(), 21, 0.6);
  // The file's own default, which has 30% of the cells.
  EXPECT_LT(answer_to(predict + "side=512").at(0)["predicted_seconds"].get<double>(), 4);
  EXPECT_TRUE(contains(run_orrery(split(predict + "ranks_per_node=3", ' ')).errors,
                       "taken from the fitted runs: workers_per_node=4"));
}

}  // namespace
}  // namespace orrery::testing
