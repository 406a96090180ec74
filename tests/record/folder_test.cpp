#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "tests/harness.hpp"
#include "tests/record/made_up.hpp"

namespace orrery::testing {
namespace {

using namespace recording;
using enum Operation;
namespace fs = std::filesystem;

std::vector<std::string> ring_files(int ranks) {
  return made_up_files(ranks, [=](MadeUpRank& own) {
    for (int step = 0; step < 10; ++step)
      own.compute(1e-3)
          .call(send, (own.rank + 1) % ranks, 1000)
          .call(receive, (own.rank + ranks - 1) % ranks);
  });
}

class Folder : public ::testing::Test {
 protected:
  Folder() {
    folder_.write(manifest_name, manifest_text({.command = {"</script><img src=x>"}}));
    for (long rank = 0; rank < 6; ++rank) folder_.write(calls_name(rank), files_[rank]);
  }

  ProcessResult ask(const std::string& command, std::vector<std::string> options = {}) const {
    options.insert(options.begin(),
                   {command, "--recording", folder_.path(), "--platform", "mi210"});
    return run_orrery(options);
  }

  nlohmann::json answer(const std::string& command, std::vector<std::string> options = {}) const {
    options.insert(options.end(), {"--format", "json"});
    const ProcessResult result = ask(command, options);
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return nlohmann::json::parse(result.output);
  }

  void expect_refusal(const std::string& cause,
                      const std::vector<std::string>& options = {}) const {
    const ProcessResult result = ask("predict", options);
    EXPECT_EQ(result.exit_code, 2) << cause;
    EXPECT_TRUE(contains(result.errors, cause));
  }

  const TemporaryFolder folder_;
  const std::vector<std::string> files_ = ring_files(6);
};

TEST_F(Folder, RanksFillANodeUnlessToldOtherwise) {
  const auto layout = [&](const std::vector<std::string>& options) {
    const nlohmann::json row = answer("predict", options).at(0);
    return std::pair<long, long>(row["nodes"], row["ranks_per_node"]);
  };
  EXPECT_EQ(layout({}), std::pair(1L, 6L));
  EXPECT_EQ(layout({"--set", "cores=4"}), std::pair(2L, 4L));
  EXPECT_EQ(layout({"--set", "ranks_per_node=2"}), std::pair(3L, 2L));
  EXPECT_EQ(layout({"--set", "nodes=6"}), std::pair(6L, 1L));
  expect_refusal("replayed at its own size", {"--set", "nodes=64"});
  expect_refusal("does not apply to a recording", {"--set", "device=gpu"});
}

TEST_F(Folder, APredictionSaysWhatWasMeasuredAndFollowsTheCoresSpeed) {
  const nlohmann::json row = answer("predict").at(0);
  EXPECT_EQ(row["messages"], 60);
  EXPECT_EQ(row["message_bytes"], 60'000);
  EXPECT_EQ(row["origin"], "predicted");
  EXPECT_EQ(row["basis"], "assumed");
  EXPECT_EQ(row["recorded_speed_origin"], "assumed");
  EXPECT_LT(row["low_seconds"], row["predicted_seconds"]);
  // The ranks computed for 0.01 s. Unless that is stated, their cores count as 50Gf.
  const auto seconds = [&](const std::vector<std::string>& options) {
    return answer("predict", options).at(0)["predicted_seconds"].get<double>();
  };
  EXPECT_NEAR(seconds({"--set", "speed=50Gf"}), 0.01, 1e-4);
  EXPECT_NEAR(seconds({"--set", "speed=100Gf"}), 0.005, 1e-4);
  EXPECT_NEAR(seconds({"--set", "speed=100Gf", "--recorded-speed", "200Gf"}), 0.02, 1e-4);
  expect_refusal("recorded speed 'fast'", {"--recorded-speed", "fast"});
}

TEST_F(Folder, OneMachineHasOneTimeHoweverItIsGiven) {
  const TemporaryFolder other;
  const std::string fast = other / "fast.xml";
  ASSERT_EQ(run_orrery({"platform", "set", "mi210", "speed=2x", "--out", fast}).exit_code, 0);
  const nlohmann::json rows = answer("compare", {"--platform", fast});
  EXPECT_NEAR(rows.at(1)["ratio"], 0.5, 0.01);
  EXPECT_EQ(rows[1]["predicted_seconds"],
            answer("predict", {"--set", "speed=2x"})[0]["predicted_seconds"]);
}

TEST_F(Folder, ItIsPricedAndAdvisedOn) {
  const std::vector<std::string> prices{"--set", "node_hour_price=3",  "--set", "idle_watts=200",
                                        "--set", "busy_watts=200",     "--set", "gpus=0",
                                        "--set", "switch_port_watts=0"};
  std::vector<std::string> options = prices;
  options.insert(options.end(), {"--set", "nodes=3"});
  const nlohmann::json row = answer("predict", options).at(0);
  const double node_hours = 3 * row["predicted_seconds"].get<double>() / 3600;
  EXPECT_DOUBLE_EQ(row["cost"], 3 * node_hours);
  EXPECT_DOUBLE_EQ(row["kwh"], 0.2 * node_hours);
  // With such slow memory, only a ring that never sends within a node is fast.
  const nlohmann::json advice = answer("advise", {"--set", "memory_latency=100us"});
  ASSERT_EQ(advice.size(), 2U);
  EXPECT_EQ(advice[0]["nodes"], 6);
  EXPECT_EQ(advice[1]["nodes"], 1);
}

TEST_F(Folder, AnExplanationAddsUpAndComparesLikeWithLike) {
  const std::vector<std::string> options{"--model", "h200", "--set", "nodes=6"};
  std::map<std::string, double> percents;
  for (const nlohmann::json& row : answer("explain", options)) {
    percents[row["name"]] = row["percent"];
    percents[row["kind"].get<std::string>() + 's'] += row["percent"].get<double>();
  }
  EXPECT_NEAR(percents["parts"], 100, 0.05);
  EXPECT_GT(percents["network_latency_halved"], 0);
  EXPECT_LE(percents["network_latency_halved"], percents["network_latency"] / 2 + 0.02);
}

TEST_F(Folder, TheToleratedLatencyCostsFivePercent) {
  const std::vector<std::string> apart{"--set", "ranks_per_node=1"};
  std::map<std::string, nlohmann::json> rows;
  for (const nlohmann::json& row : answer("explain", apart))
    rows[row["kind"].get<std::string>() + ' ' + row["name"].get<std::string>()] = row;
  EXPECT_TRUE(rows.contains("call MPI_Recv in main"));
  EXPECT_TRUE(rows.contains("rank 5"));
  for (const std::string key : {"latency", "bandwidth"}) {
    const std::string setting = key + '=' + rows.at("tolerance " + key)["factor"].dump() + 'x';
    const double seconds =
        answer("predict", {apart[0], apart[1], "--set", setting})[0]["predicted_seconds"];
    EXPECT_NEAR(seconds / rows.at("total total")["predicted_seconds"].get<double>(), 1.05, 0.002);
  }
}

TEST_F(Folder, TheReportKeepsTheLaunchLineAsText) {
  const ProcessResult result =
      ask("report", {"--set", "ranks_per_node=1", "--out", folder_ / "page.html"});
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  const std::string page = read_file(folder_ / "page.html", 1 << 24);
  for (const char* part : {"Calls that wait", "A worse network",
                           "The run is 5% slower with a latency of", "img src=x"})
    EXPECT_NE(page.find(part), std::string::npos) << part;
  EXPECT_EQ(page.find("<img src=x>"), std::string::npos);
}

TEST_F(Folder, AFileThatIsCutAnywhereIsRefused) {
  for (std::size_t length = 0; length < files_[2].size(); ++length) {
    std::vector<std::string> files = files_;
    files[2].resize(length);
    EXPECT_TRUE(
        contains(refusal([&] { parse_ranks("cut", files); }), length == 0 ? "is empty" : "is cut"))
        << length;
  }
  folder_.write(calls_name(2), files_[2].substr(0, files_[2].size() - 5));
  expect_refusal("rank-2.calls is cut off");
}

TEST_F(Folder, AChangedByteNeverChangesTheAnswerSilently) {
  const Totals whole = parse_ranks("whole", files_).totals;
  long refused = 0;
  for (std::size_t position = 0; position < files_[2].size(); ++position) {
    std::vector<std::string> files = files_;
    files[2][position] ^= 0x10;
    try {
      const Totals totals = parse_ranks("changed", files).totals;
      EXPECT_EQ(std::pair(totals.message_bytes, totals.computing_seconds),
                std::pair(whole.message_bytes, whole.computing_seconds));
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, std::ssize(files_[2]) * 9 / 10);
}

TEST_F(Folder, EmptyAndMismatchedRecordingsAreRefusedWithTheCause) {
  folder_.write(calls_name(1), files_[2]);
  expect_refusal("rank-1.calls holds the calls of rank 2");
  folder_.write(calls_name(1), ring_files(4)[1]);
  expect_refusal("rank-1.calls is from another run");
  folder_.write(calls_name(1), "orrery calls 3\n");
  expect_refusal("format 3");
  folder_.write(calls_name(1), "nodes,seconds\n");
  expect_refusal("not a file that orrery record wrote");
  fs::remove(folder_ / calls_name(1));
  expect_refusal("rank-1.calls is missing");
  folder_.write(manifest_name, manifest_text({.run = "another"}));
  expect_refusal("rank-0.calls is from another run");
  folder_.write(manifest_name, "");
  expect_refusal("recording.json is empty, cut or damaged");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path())) fs::remove(entry);
  expect_refusal("is empty");
}

TEST(StoredRecording, OfTheFirstFormatOpensWhole) {
  const Recording recording = read_recording(source_dir() / "tests/stored/f08acc4/two-ranks");
  EXPECT_EQ(recording.manifest.sizes.at("side"), 16);
  EXPECT_EQ(recording.rank_count(), 2);
  // Five steps of five levels. On a grid of 2 by 1, half the messages are to the sender itself.
  EXPECT_EQ(recording.totals.messages, 2 * 5 * 5 * 4);
  EXPECT_EQ(recording.totals.message_bytes,
            2 * 5 * 2 * 8 * ((16 + 8 + 4 + 8 + 16) + (8 + 4 + 2 + 4 + 8)));
}

}  // namespace
}  // namespace orrery::testing
