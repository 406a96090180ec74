#include <nlohmann/json.hpp>

#include "api/orrery/orrery.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using nlohmann::json;

class OwnApplication : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(run_orrery({"application", "new", "stencil", "--out", file_}).exit_code, 0);
    const ProcessResult fitted = run_orrery(
        {"fit",
         folder_.write(
             "timings.csv",
             "nodes,steps,seconds,seconds_update\n1,100,40,40\n2,100,20.5,\n4,100,10.6,\n"),
         "--application", file_, "--platform", "h100", "--out", model_});
    ASSERT_EQ(fitted.exit_code, 0) << fitted.errors;
  }

  static json answer_to(const std::string& command) {
    const ProcessResult result = run_orrery(split(command + " --format json", ' '));
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return json::parse(result.output);
  }

  const TemporaryFolder folder_;
  const std::string file_ = folder_ / "stencil.toml";
  const std::string model_ = folder_ / "model.json";
  const std::string question_ = " --set nodes=64 --set steps=100";
};

TEST_F(OwnApplication, TheModelKeepsTheFile) {
  std::filesystem::remove(file_);
  const json answer = answer_to("predict --model " + model_ + question_).at(0);
  // The timings follow Amdahl's law, and show nothing of the template's speed-up in cache.
  EXPECT_NEAR(answer["predicted_seconds"].get<double>() / (39.2 / 64 + 0.8), 1, 0.4);
  double sum = 0;
  for (const json& row : answer_to("explain --model " + model_ + question_)) {
    if (row["kind"] != "phase") continue;
    sum += row["predicted_seconds"].get<double>();
    if (row["name"] == "update") {
      EXPECT_EQ(row["predicted_seconds"], answer["predicted_seconds_update"]);
    }
  }
  EXPECT_NEAR(sum / answer["predicted_seconds"].get<double>(), 1, 1e-3);
  EXPECT_EQ(answer_to("advise --model " + model_ + " --set nodes=1,8,64").at(0)["nodes"], 64);
  ASSERT_EQ(run_orrery({"report", "--model", model_, "--out", folder_ / "r.html"}).exit_code, 0);
  EXPECT_TRUE(contains(read_file(folder_ / "r.html", 1 << 26), "Time by phase"));
}

TEST_F(OwnApplication, AdviceSplitsANodeOnlyIfItsRanksHaveThreads) {
  const auto choices = [&](const std::string& layout) {
    // A deadline that nothing meets makes the warnings count all the runs that were tried.
    return run_orrery(split("advise --deadline 0 --platform h100 --application " + file_ +
                                " --set nodes=2 --set workers_per_node=4" + layout,
                            ' '))
        .errors;
  };
  // Two modes, with one, two or four ranks a node.
  EXPECT_TRUE(contains(choices(""), "6 of 6 runs"));
  EXPECT_TRUE(contains(choices(" --set ranks_per_node=4"), "2 of 2 runs"));
  EXPECT_TRUE(contains(choices(" --as-given"), "1 of 1 runs"));
}

TEST_F(OwnApplication, WithoutAModelAllIsAssumed) {
  const std::string scenario =
      folder_.write("s.toml", "application = 'stencil.toml'\nnodes = 64\nsteps = 100\n");
  const json by_key = answer_to("predict --platform h100 " + scenario).at(0);
  EXPECT_EQ(by_key["basis"], "assumed");
  EXPECT_EQ(answer_to("predict --platform h100 --application " + file_ + question_)
                .at(0)["predicted_seconds"],
            by_key["predicted_seconds"]);
  EXPECT_EQ(answer_to("predict --model h200 " + scenario).at(0)["basis"], "assumed");
}

TEST_F(OwnApplication, TheApiGivesTheCommandsNumbers) {
  const Question question{{"nodes", "64"}, {"steps", "100"}, {"side", "1024"}};
  const std::string asked = question_ + " --set side=1024";
  const Predictor fitted = Predictor::load(model_);
  const Predictor assumed = Predictor::assumed(file_, "h100");
  const Predictor other = fitted.with_application(folder_.write(
      "other.toml",
      "name = 'stencil'\n[sizes]\nside = 1\n[[phase]]\nname = 'update'\nwork = 'side'\n"));
  EXPECT_LT(other.predict(question).seconds, 0.01);
  const json answer = answer_to("predict --model " + model_ + asked).at(0);
  EXPECT_EQ(fitted.predict(question).seconds, answer["predicted_seconds"]);
  EXPECT_EQ(fitted.predict_phases(question).at("exchange"), answer["predicted_seconds_exchange"]);
  EXPECT_EQ(assumed.predict(question).seconds,
            answer_to("predict --platform h100 --application " + file_ + asked)
                .at(0)["predicted_seconds"]);
  EXPECT_THROW(Predictor::load("mi210").predict(question), std::invalid_argument);
}

TEST_F(OwnApplication, BadInputGetsExitTwoAndLosesNothing) {
  const std::string bad =
      folder_.write("bad.toml", "name = 'bad'\n[[phase]]\nname = 'a'\nwork = '3 - rank'\n");
  const std::string text = read_file(file_, 1 << 20);
  for (const auto& [command, message] : std::vector<std::pair<std::string, std::string>>{
           {"application show " + bad + " --set nodes=8",
            "bad.toml:4: work is negative, -1 for rank 4"},
           {"application new stencil --out " + file_, "exists already"},
           {"application new stensil", "did you mean 'stencil'?"},
           {"predict --application " + file_, "--platform"},
           {"predict --model h200 --set workload=stencil", "--application"},
           {"predict --platform h100 " + folder_.write("s.toml", "application = 'no.toml'"),
            "s.toml:1:"},
           {"fit " + folder_ / "timings.csv" + " --platform h100 --application " + file_ +
                " --out " + file_,
            "stencil.toml"}}) {
    const ProcessResult result = run_orrery(split(command, ' '));
    EXPECT_EQ(result.exit_code, 2) << command;
    EXPECT_TRUE(contains(result.errors, message));
  }
  EXPECT_EQ(read_file(file_, 1 << 20), text);
}

}  // namespace
}  // namespace orrery::testing
