// Collectives, and messages that meet at a card, in memory, on GPU links or with other jobs.

#include <fmt/format.h>

#include "tests/model/closed_form.hpp"

namespace orrery::testing {
namespace {

using platforms::Platform;

constexpr double megabyte_seconds = (1 << 20) / bytes_per_second;

// After Thakur, Rabenseifner and Gropp (2005), on 8 nodes.
TEST(Collectives, TakeTheirTextbookTimes) {
  struct Form {
    const char* settings;
    double latencies;
    double vectors;
  };
  for (const auto& [settings, latencies, vectors] :
       {Form{"bcast algorithm=binomial", 3, 3},
        {"bcast algorithm=scatter_ring", 3 + 7, 2 * 7.0 / 8},
        {"reduce algorithm=rabenseifner", 6, 2 * 7.0 / 8},
        {"allreduce algorithm=recursive_doubling", 3, 3},
        {"allreduce algorithm=ring", 14, 2 * 7.0 / 8},
        {"reduce_scatter algorithm=recursive_halving", 3, 7.0 / 8},
        {"reduce_scatter algorithm=pat", 3, 7.0 / 8},
        {"reduce_scatter mpi_call=reduce_scatter", 7, 7.0 / 8},
        {"allgather algorithm=bruck", 3, 7},
        {"allgather algorithm=pat", 3, 7},
        {"alltoall algorithm=bruck", 3, 3 * 4},
        {"alltoall algorithm=linear", 1, 7},
        {"alltoall algorithm=pairwise", 7, 7}}) {
    expect_seconds(fmt::format("workload={} nodes=8 bytes=2^20 steps=5", settings), {},
                   5 * (latencies * route_seconds + vectors * megabyte_seconds));
  }
}

TEST(Collectives, GroupsThatSpanTheNodesShareTheirLinks) {
  expect_seconds(
      "workload=allreduce algorithm=recursive_doubling nodes=8 ranks_per_node=4 groups=4 "
      "bytes=2^20",
      {}, 3 * (route_seconds + 4 * megabyte_seconds));
}

TEST(Collectives, TheDoubleTreeSendsEachByteTwiceWithLatencyToSpare) {
  expect_seconds("workload=allreduce library=nccl algorithm=tree nodes=8 bytes=2^27", {},
                 2 * 128 * megabyte_seconds, 0.06);
}

TEST(Collectives, AFoldedPipelineOverlapsCombiningWithTransfers) {
  const Platform platform = platforms::new_platform({{"nodes", "8"}, {"cores", "64"}});
  const std::vector runs{
      run_of("workload=allreduce library=openmpi5 nodes=8 ranks_per_node=64 bytes=2^23")};
  const auto outcome = [&](const model::Fidelity& fidelity) {
    return simulate_all(model::CostModel::assumed_for(platform), platform, runs, fidelity).front();
  };
  const model::Outcome folded = outcome({.seed = std::nullopt});
  EXPECT_TRUE(contains(folded.method, "3 of 128 segments"));
  EXPECT_NEAR(folded.seconds / outcome(model::Fidelity::exact(std::nullopt)).seconds, 1, 0.1);
}

TEST(Card, ANodesRanksShareItsMessageRate) {
  const std::string settings = "workload=message_rate nodes=2 ranks_per_node=4 bytes=0 steps=64";
  const std::map<std::string, double> costs{{"network.card_message", 1e-3}};
  expect_seconds(settings, costs, 4 * 64 * 1e-3, 1e-3);
  expect_seconds(settings, costs, 2 * 64 * 1e-3, 1e-3, flat().with("cards", "2"));
}

TEST(Card, AMessageUsesOneAndNcclAll) {
  const Platform two = flat().with("cards", "2");
  expect_seconds("workload=pingpong nodes=2 bytes=2^20", {}, route_seconds + megabyte_seconds, 1e-4,
                 two);
  expect_seconds("workload=flows nodes=2 ranks_per_node=4 bytes=2^20", {},
                 route_seconds + 2 * megabyte_seconds, 1e-4, two);
  expect_seconds("workload=allgather library=nccl nodes=2 bytes=2^20", {},
                 route_seconds + megabyte_seconds / 2, 1e-4, two);
}

TEST(InsideANode, CopiesShareItsMemory) {
  const Platform narrow =
      flat().with("memory_bandwidth", "1GBps").with("node_memory_bandwidth", "4GBps");
  const std::map<std::string, double> costs{{"memory.contention", 1}};
  // A copy reads and writes, so two at once fill it.
  expect_seconds("workload=flows ranks_per_node=2 bytes=2^20", costs, megabyte_seconds, 1e-3,
                 narrow);
  expect_seconds("workload=flows ranks_per_node=4 bytes=2^20", costs, 2 * megabyte_seconds, 1e-3,
                 narrow);
}

TEST(InsideANode, DirectTransfersTakeTheGpusLinksAndShareThem) {
  const Platform four = flat().with("gpus", "4").with("gpu_to_gpu_bandwidth", "100GBps");
  const std::string direct = " device=gpu transfer=direct bytes=1e9";
  expect_seconds("workload=pingpong ranks_per_node=2 workers_per_node=2" + direct, {}, 0.01, 1e-3,
                 four);
  expect_seconds("workload=alltoall algorithm=linear ranks_per_node=4 workers_per_node=4" + direct,
                 {}, 0.03, 1e-3, four);
}

TEST(InsideANode, SimgridsLoopbackStandsForAMissingMemoryBandwidth) {
  const Platform looped = Platform::parse(R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-1" core="2" speed="1Gf"
  bw="1GBps" lat="1us" loopback_bw="300MBps" loopback_lat="1ms"/></platform>)",
                                          "looped.xml");
  expect_seconds("workload=pingpong ranks_per_node=2 bytes=3e6", {}, 0.011, 1e-4, looped);
}

TEST(OtherJobs, TrafficTakesItsShareOfTheLinksBetweenSwitches) {
  const Platform tapered = flat().with("oversubscription", "4");
  const std::string flows = "workload=flows nodes=8 bytes=2^26";
  expect_seconds(flows, {}, 4 * 64 * megabyte_seconds, 1e-3, tapered);
  expect_seconds(flows, {}, 16 * 64 * megabyte_seconds, 1e-3, tapered.with("traffic", "75%"));
}

TEST(OtherJobs, AScatteredJobLeavesItsLeaf) {
  const Platform tree = flat().with("nodes", "256").with("topology", "fat-tree");
  expect_seconds("workload=pingpong nodes=2", {}, route_seconds, 1e-4, tree);
  expect_seconds("workload=pingpong nodes=2", {}, 2 * route_seconds, 1e-4,
                 tree.with("scatter", "32"));
}

TEST(Dragonfly, SaysWhenOversubscriptionHasNothingToNarrow) {
  const TemporaryFolder folder;
  const auto warns = [&](const char* nodes) {
    const ProcessResult made =
        run_orrery({"platform", "new", "--topology", "dragonfly", "--oversubscription", "8",
                    "--nodes", nodes, "--out", folder / nodes});
    EXPECT_EQ(made.exit_code, 0);
    return made.errors.find("has one group") != std::string::npos;
  };
  EXPECT_TRUE(warns("128"));
  EXPECT_FALSE(warns("1024"));
}

}  // namespace
}  // namespace orrery::testing
