#include <nlohmann/json.hpp>

#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

class FittedTimings : public ::testing::Test {
 protected:
  /// The runs that the model keeps.
  nlohmann::json runs_fitted(std::vector<std::string> arguments) const {
    const std::string application =
        folder_.write("app.toml",
                      "name = 'md'\n[[phase]]\nname = 'pair'\nwork = '1e6 / ranks'\n"
                      "[[phase]]\nname = 'sum'\ncollective = 'allreduce'\nbytes = 8\n");
    arguments.insert(arguments.begin(), {"fit", "--application", application, "--platform",
                                         "frontier", "--out", folder_ / "model.json"});
    const ProcessResult result = run_orrery(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return nlohmann::json::parse(read_file(folder_ / "model.json", 1 << 24))["runs"];
  }

  const TemporaryFolder folder_;
};

TEST_F(FittedTimings, TasksAndClockTimesReachTheModel) {
  const nlohmann::json runs = runs_fitted(
      {folder_.write("t.csv", "Nodes,Tasks,Wall time\n1,8,00:06:40\n2,16,03:25\n4,32,01:46\n")});
  ASSERT_EQ(runs.size(), 3U);
  EXPECT_EQ(runs[0]["measured_seconds"][0], 400);
  EXPECT_TRUE(contains(runs[2]["run"].dump(), "ranks_per_node=8"));
}

TEST_F(FittedTimings, AFitTakesOnlyTheTimersThatItsApplicationNames) {
  std::string log;
  for (const std::string ranks : {"8", "16"}) {
    log += "LAMMPS (1 Jan 2024)\nLoop time of 5 on " + ranks + " procs for 9 steps with 70 atoms\n";
    log += "Pair | 3 | 4 | 5 |\nOther | | 1 | |\nTotal wall time: 0:00:06\n";
  }
  const nlohmann::json runs = runs_fitted({folder_.write("log", log), "--ranks-per-node", "8"});
  ASSERT_EQ(runs.at(0)["phases"].size(), 1U);
  EXPECT_EQ(runs[0]["phases"][0]["name"], "pair");
}

}  // namespace
}  // namespace orrery::testing
