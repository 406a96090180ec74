#include <fmt/format.h>

#include "tests/model/machines.hpp"
#include "tests/real/launching.hpp"

namespace orrery::testing {
namespace {

/// The real program runs its ranks on this machine, which changes no count.
void expect_same_counts(const std::string& layout, const std::vector<std::string>& workloads) {
  std::vector<scenarios::Run> runs;
  for (const std::string& workload : workloads) runs.push_back(run_of(layout + " " + workload));
  const Launched real = launch_runs(runs, "", {{"ORRERY_PROXIES_SHARE_NODES", "1"}});
  ASSERT_EQ(real.failure, "");
  const auto platform = platforms::new_platform({{"nodes", "4"}, {"cores", "8"}});
  const auto outcomes = simulate_all(model::CostModel::assumed_for(platform), platform, runs,
                                     model::Fidelity::exact(1));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    SCOPED_TRACE(describe(runs[i]));
    EXPECT_GT(real.results[i].counts.messages, 0);
    EXPECT_EQ(outcomes[i].amounts.tasks, real.results[i].counts.tasks);
    EXPECT_EQ(outcomes[i].amounts.messages, real.results[i].counts.messages);
    EXPECT_EQ(outcomes[i].amounts.message_bytes, real.results[i].counts.message_bytes);
  }
}

/// `for_few_bodies` has more settings for the smaller N-body.
std::vector<std::string> both_workloads(const std::string& for_few_bodies = "") {
  std::vector<std::string> list{
      "workload=nbody bodies=1001 steps=3",
      "workload=nbody bodies=50 steps=2 precision=double" + for_few_bodies};
  for (const char* pattern :
       {"stencil_1d", "stencil_1d_periodic", "dom", "tree", "fft", "all_to_all", "nearest radix=5",
        "spread", "random_nearest radix=7"}) {
    list.push_back(fmt::format(
        "workload=taskgraph width=11 steps=9 graphs=2 output_bytes=48 pattern={}", pattern));
  }
  return list;
}

TEST(Counts, Mpi) {
  for (const char* layout : {"ranks_per_node=3 workers_per_node=6", "ranks_per_node=4"}) {
    std::vector<std::string> workloads = both_workloads(" variant=ring");
    workloads.insert(
        workloads.end(),
        {"workload=nbody bodies=1001 steps=3 variant=ring",
         "workload=nbody bodies=1001 steps=3 variant=ring forces=symmetric",
         "workload=taskgraph pattern=fft width=9 variant=bulk_synchronous mode=blocking"});
    expect_same_counts(layout, workloads);
  }
}

// The program cannot see how its library gathers, so the oracle is the algorithm's closed form: a
// tree up and down inside each node, and log2 rounds between nodes that move every part once.
TEST(Counts, AShortAllgatherCountsTheMessagesOfItsDoublingRounds) {
  const auto platform = platforms::new_platform({{"nodes", "8"}, {"cores", "4"}});
  const std::vector runs{run_of("workload=nbody bodies=320 steps=1 nodes=8"),
                         run_of("workload=nbody bodies=320 steps=1 nodes=8 ranks_per_node=4")};
  const auto outcomes = simulate_all(model::CostModel::assumed_for(platform), platform, runs,
                                     model::Fidelity::exact(1));
  EXPECT_EQ(outcomes[0].amounts.messages, 8 * 3);
  EXPECT_EQ(outcomes[0].amounts.message_bytes, 7 * 320 * 16);
  EXPECT_EQ(outcomes[1].amounts.messages, 32 * 5);
}

TEST(Counts, Proxy) {
  expect_same_counts("runtime=mpp nodes=3 workers_per_node=2", both_workloads());
}

TEST(Counts, Starpu) {
  if (!ORRERY_HAS_STARPU) GTEST_SKIP() << "built without StarPU";
  for (const std::string variant : {"implicit", "explicit"}) {
    expect_same_counts("runtime=starpu ranks_per_node=3 workers_per_node=6 variant=" + variant,
                       both_workloads());
  }
}

}  // namespace
}  // namespace orrery::testing
