// docs/examples/shift.cpp is linked into this test, and into the program that it launches.

#include "tests/model/machines.hpp"
#include "tests/real/expectations.hpp"

namespace orrery::testing {
namespace {

TEST(Example, StandsInTheArchitecturePageInUnderSixtyLines) {
  const std::string source = read_file(source_dir() / "docs/examples/shift.cpp", 1 << 20);
  EXPECT_LT(std::ranges::count(source, '\n'), 60);
  EXPECT_TRUE(contains(read_file(source_dir() / "docs/guides/extending.md", 1 << 20), source));
}

TEST(Example, RunsUnderMpiAndTheProxy) {
  for (const std::string layout : {"ranks_per_node=3", "runtime=mpp nodes=3"}) {
    const auto [results, failure] =
        launch_runs({run_from("workload=shift cells=100 steps=5 " + layout)},
                    ORRERY_MOCK_GPU_PROGRAM, {{"ORRERY_PROXIES_SHARE_NODES", "1"}});
    ASSERT_EQ(failure, "");
    EXPECT_TRUE(results.front().counts == (Counts{3 * 5, 3 * 4, 3 * 4 * 800}));
  }
}

TEST(Example, IsPredictedAndFoldedUnderEveryRuntime) {
  const auto platform =
      platforms::new_platform({{"nodes", "8"}, {"bandwidth", "1GBps"}, {"latency", "1ns"}});
  const Runs runs = combinations("workload=shift cells=1000000 steps=1000 nodes=8",
                                 {{"runtime=mpi", "runtime=starpu", "runtime=mpp"}});
  const auto costs = bare_costs(platform, runs, {{"cpu.add.cell", 1e-8}});
  for (const model::Outcome& outcome :
       simulate_all(costs, platform, runs, {.seed = std::nullopt})) {
    // 10 ms of computing, and between steps 8 MB on the wire.
    EXPECT_NEAR(outcome.seconds / (1000 * 0.01 + 999 * 0.008), 1, 1e-3);
    EXPECT_TRUE(contains(outcome.method, "of 1000 steps"));
  }
}

}  // namespace
}  // namespace orrery::testing
