// What happens to a message is the same whoever sends it.

#include <fmt/format.h>

#include "tests/described.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

constexpr std::array all_runtimes{"runtime=mpi", "runtime=starpu", "runtime=mpp"};

/// With no costs of software but the given ones.
double bare_seconds(const platforms::Platform& platform, const scenarios::Run& run,
                    const std::map<std::string, double>& costs = {}) {
  const std::vector runs{run};
  return simulate_all(bare_costs(platform, runs, costs), platform, runs, {}).front().seconds;
}

TEST(Transport, ANodesMemoryBandwidthBoundsEveryRuntime) {
  const auto platform =
      platforms::new_platform({{"cores", "8"}, {"node_memory_bandwidth", "1GBps"}});
  for (const std::string_view runtime : all_runtimes) {
    const scenarios::Run run = run_of(fmt::format(
        "workload=taskgraph pattern=stencil_1d_periodic width=8 steps=101 output_bytes=1e6 "
        "workers_per_node=8 ranks_per_node={} {}",
        runtime == "runtime=mpp" ? 1 : 8, runtime));
    // In each step but the first, 16 megabytes are read and written.
    EXPECT_NEAR(bare_seconds(platform, run, {{"memory.contention", 1}}) / (100 * 16 * 2e-3), 1,
                0.03)
        << runtime;
  }
}

TEST(Transport, ACardsMessageRateBoundsEveryRuntime) {
  const auto platform = platforms::new_platform({{"nodes", "8"}, {"latency", "1ns"}});
  const auto seconds_under = [&](std::string_view runtime, double card_seconds) {
    return bare_seconds(
        platform,
        run_of(fmt::format(
            "workload=taskgraph pattern=stencil_1d_periodic width=4 nodes=4 steps=101 {}",
            runtime)),
        {{"network.card_message", card_seconds}});
  };
  // In each step but the first, a node sends two messages.
  for (const char* runtime : {"runtime=mpi", "runtime=starpu"})
    EXPECT_NEAR(seconds_under(runtime, 1e-3) / (100 * 2e-3), 1, 0.01) << runtime;
  // MPP's head also sends 7 orders for each launch and 10 for each copy, of which 3 in 4 leave it.
  EXPECT_NEAR(seconds_under("runtime=mpp", 1e-3) / (100 * 0.75 * (4 * 7 + 8 * 10) * 1e-3), 1, 0.03);
}

TEST(Transport, EagerMessagesBetweenTwoRanksGoOneAfterTheOther) {
  // The first rank sends all at once. The second can start on its work when the first has arrived.
  const InUse app(
      "name = 'app'\n[[phase]]\nname = 'b'\nshift = 1\nbytes = 8000\n[[phase]]\nname = 'a'\nwork = "
      "'rank'\n");
  const auto platform =
      platforms::new_platform({{"nodes", "2"}, {"cores", "1"}, {"bandwidth", "1GBps"}});
  EXPECT_NEAR(bare_seconds(platform, app.run("nodes=2 steps=10"), {{"cpu.app.a.unit", 1e-4}}),
              2e-6 + 8e-6 + 10 * 1e-4, 1e-9);
}

TEST(Transport, AMessageNeverWaitsForALaterOne) {
  // The jitter of the barrier's messages lets the next step's overtake them.
  const InUse app(
      "name = 'app'\naxes = 3\n[[phase]]\nname = 'b'\nhalo = [8000, 8000, 8000]\n[[phase]]\nname = "
      "'c'\ncollective = 'allreduce'\nbytes = 8\n");
  const auto platform = platforms::new_platform({{"nodes", "8"}, {"bandwidth", "240kBps"}});
  EXPECT_NEAR(
      bare_seconds(platform, app.run("nodes=8 steps=4"), {{"noise.link_jitter", 1e-4}}) / (4 * 0.1),
      1, 0.05);
}

TEST(Transport, ACollectiveTakesAsLongInAFileAsBuiltIn) {
  const InUse app("name = 'app'\n[[phase]]\nname = 'b'\ncollective = 'alltoall'\nbytes = 262144\n");
  const auto platform = platforms::new_platform(
      {{"nodes", "128"}, {"topology", "fat-tree"}, {"bandwidth", "10Gbps"}});
  const std::map<std::string, double> costs{{"network.route_collisions", 0.67}};
  const double built_in =
      bare_seconds(platform, run_of("workload=alltoall bytes=262144 nodes=128"), costs);
  EXPECT_NEAR(bare_seconds(platform, app.run("nodes=128"), costs) / built_in, 1, 0.03);
  // At least the 96 of a node's blocks that leave its switch are slowed.
  EXPECT_GT(built_in, 96 * 262144 / 1.25e9 * 1.67 * 0.99);
}

TEST(Transport, TheNbodysAllgatherFollowsTheGivenRules) {
  const auto platform = platforms::new_platform({{"nodes", "8"}, {"latency", "0.5s"}});
  const std::vector runs{run_of("workload=nbody bodies=8000 nodes=8 steps=1")};
  model::CostModel costs = bare_costs(platform, runs, {});
  EXPECT_NEAR(simulate_all(costs, platform, runs, {}).front().seconds, 1, 0.01);
  costs.rules =
      scenarios::parse_rules("format = 1\n[openmpi.allgather]\n1 = 'ring'\n", "rules.toml");
  EXPECT_NEAR(simulate_all(costs, platform, runs, {}).front().seconds, 7, 0.01);
}

}  // namespace
}  // namespace orrery::testing
