#include "tests/cli/answers.hpp"

namespace orrery::testing {
namespace {

/// Explains an application file on a flat network of 1 GB/s, in which a route takes 10 us.
class ExplainedFile : public ::testing::Test {
 protected:
  ExplainedFile() {
    run_orrery({"platform", "new", "--nodes", "8", "--bandwidth", "1GBps", "--latency", "5us",
                "--out", platform_});
  }

  void explain(const std::string& phases, long nodes) {
    rows_.clear();
    for (const nlohmann::json& row :
         answer_to("explain --no-noise --set steps=10 --platform " + platform_ +
                   " --set nodes=" + std::to_string(nodes) + " --application " +
                   folder_.write("app.toml", "name = 'app'\naxes = 1\nperiodic = true\n" + phases)))
      rows_[row["kind"].get<std::string>() + ' ' + row["name"].get<std::string>()] = row;
  }

  double of(const std::string& row, const char* column = "percent") const {
    return rows_.at(row).at(column);
  }

  const TemporaryFolder folder_;
  const std::string platform_ = folder_ / "platform.xml";
  std::map<std::string, nlohmann::json> rows_;
};

std::string computing(const std::string& name, const std::string& work) {
  return "[[phase]]\nname = '" + name + "'\nwork = '1e9 * (" + work +
         ")'\n[[phase]]\nname = 'meet'\ncollective = 'barrier'\n";
}

TEST_F(ExplainedFile, OneBusyRankLowersTheLoadBalanceAndTheOthersWait) {
  for (const long nodes : {4, 4096}) {
    explain(computing("a", "rank == 0 ? 2 : 1"), nodes);
    EXPECT_NEAR(of("efficiency load_balance"), 100.0 * (nodes + 1) / (2 * nodes), 0.1) << nodes;
    EXPECT_NEAR(of("efficiency serialisation"), 100, 0.1);
    EXPECT_NEAR(of("rank 0"), 0, 0.5);
    EXPECT_NEAR(of("rank 1"), 50, 0.5);
  }
}

TEST_F(ExplainedFile, RanksThatAreBusyInTurnLowerTheSerialisation) {
  // Each rank computes 4 units, and each phase lasts for 3.
  explain(computing("a", "rank < 2 ? 3 : 1") + computing("b", "rank < 2 ? 1 : 3"), 4);
  EXPECT_NEAR(of("efficiency load_balance"), 100, 0.1);
  EXPECT_NEAR(of("efficiency serialisation"), 100.0 * 4 / 6, 0.1);
}

TEST_F(ExplainedFile, AHaloLowersTheTransferAndSetsTheTolerances) {
  explain("[[phase]]\nname = 'a'\nwork = 1e9\n[[phase]]\nname = 'swap'\nhalo = [1e7]\n", 8);
  const double seconds = of("total total", "predicted_seconds");
  const double halo_seconds = of("phase swap", "predicted_seconds");
  // A node's link carries two faces in each of ten steps.
  EXPECT_NEAR(halo_seconds, 10 * 2e7 / 1e9, 0.03);
  EXPECT_NEAR(of("efficiency transfer"), 100 * (1 - halo_seconds / seconds), 0.1);
  EXPECT_NEAR(of("tolerance bandwidth", "factor") * (1 + 0.05 * seconds / halo_seconds), 1, 0.01);
  // Both faces travel at once, so a step waits for one latency.
  EXPECT_NEAR(10 * (of("tolerance latency", "tolerated") - 10e-6) / seconds, 0.05, 0.002);
}

TEST(Explain, ABuiltInWorkloadHasEfficienciesRanksAndTolerancesUnderEveryRuntime) {
  for (const std::string runtime : {"mpi", "starpu", "mpp"}) {
    std::map<std::string, long> rows;
    double balance_percent = 0;
    // Of four nodes, one has two of the five tasks of a step.
    for (const nlohmann::json& row :
         answer_to("explain --model h200 --no-noise --set workload=taskgraph --set "
                   "pattern=stencil_1d --set kernel=compute_bound --set iterations=2^20 --set "
                   "width=5 --set nodes=4 --set device=cpu --set runtime=" +
                   runtime)) {
      ++rows[row["kind"]];
      if (row["name"] == "load_balance") balance_percent = row["percent"];
    }
    EXPECT_NEAR(balance_percent, 100 * 1.25 / 2, 0.5) << runtime;
    EXPECT_EQ(rows["rank"], 4) << runtime;
    EXPECT_EQ(rows["tolerance"], 2) << runtime;
  }
}

}  // namespace
}  // namespace orrery::testing
