#include <cmath>
#include <set>

#include <fmt/format.h>

#include "nbody/initial.hpp"
#include "real/workloads/nbody/bodies.hpp"
#include "scenarios/applications/probes.hpp"
#include "scenarios/applications/taskgraph/task_graph.hpp"
#include "scenarios/collectives/algorithms.hpp"
#include "scenarios/names.hpp"
#include "tests/real/expectations.hpp"

namespace orrery::testing {
namespace {

const Choices modes{"mode=blocking", "mode=nonblocking", "mode=persistent"};
const Choices transfers{"transfer=staged", "transfer=pipelined", "transfer=direct"};
const Choices exchanges{"variant=allgather", "variant=ring", "variant=ring forces=symmetric"};

class MpiRanks : public ::testing::TestWithParam<int> {
 protected:
  std::string ranks_ = fmt::format("ranks_per_node={}", GetParam());
  /// Ranks that share one worker, and ranks with three each.
  Choices workers_{"workers_per_node=1", fmt::format("workers_per_node={}", 3 * GetParam())};
};

INSTANTIATE_TEST_SUITE_P(, MpiRanks, ::testing::Range(1, 5));

TEST_P(MpiRanks, NbodyAgreesWithTheSerialLoop) {
  const std::string common = "workload=nbody steps=3 " + ranks_;
  expect_serial_answers(combinations(
      common,
      {exchanges, modes, workers_, {"bodies=2", "bodies=211", "bodies=211 precision=double"}}));
}

TEST_P(MpiRanks, NbodyAgreesWithTheSerialLoopOnMockGpus) {
  const std::string common = "workload=nbody device=gpu precision=double steps=3 " + ranks_;
  const Choices sizes{"bodies=5", "bodies=211"};
  expect_serial_answers(
      combinations(common, {exchanges, modes, transfers, workers_, sizes}) +
          combinations(common + " bodies=211", {{"variant=allgather", "variant=ring"},
                                                transfers,
                                                workers_,
                                                {"cpu_share=0.3", "cpu_share=1 mode=blocking"}}),
      ORRERY_MOCK_GPU_PROGRAM);
}

TEST_P(MpiRanks, EveryGraphRunsAllItsTasksOnTheRightInputs) {
  const std::string common = "workload=taskgraph steps=11 " + ranks_;
  expect_complete_graphs(
      combinations(common, {every<scenarios::Pattern>("pattern"),
                            modes,
                            {"width=3", "width=11 graphs=2 output_bytes=9000",
                             "width=7 variant=bulk_synchronous"}}) +
      combinations(common + " pattern=stencil_1d width=7 iterations=40 scratch_bytes=1000",
                   {every<scenarios::GraphKernel>("kernel"), workers_}));
}

TEST_P(MpiRanks, GraphsRunOnMockGpus) {
  const std::string common = "workload=taskgraph device=gpu " + ranks_;
  expect_complete_graphs(
      combinations(
          common + " steps=7 width=7 graphs=2",
          {{"pattern=fft", "pattern=dom", "pattern=all_to_all"}, modes, transfers, workers_}) +
          combinations(common + " steps=3 width=5 pattern=stencil_1d transfer=pipelined",
                       {modes, {"output_bytes=1600001"}}),
      ORRERY_MOCK_GPU_PROGRAM);
}

// Each run checks every rank's result.
TEST_P(MpiRanks, CollectivesRunByTheLibraryAndByEachAlgorithm) {
  Runs runs;
  for (const std::string_view name : scenarios::names<scenarios::CollectiveKind>) {
    Choices algorithms{"algorithm=auto"};
    for (const auto algorithm :
         algorithms_for(scenarios::value_named<scenarios::CollectiveKind>("", name)))
      algorithms.push_back(fmt::format("algorithm={}", name_of(algorithm)));
    runs = runs +
           combinations(fmt::format("workload={} steps=2 {}", name, ranks_),
                        {algorithms,
                         name == "barrier" ? Choices{"steps=3"}
                                           : Choices{"bytes=0", "bytes=44", "bytes=300004"},
                         {"device=cpu", GetParam() == 4 ? "device=gpu groups=2" : "device=gpu"}});
  }
  const auto [results, failure] = launch_runs(runs, ORRERY_MOCK_GPU_PROGRAM);
  ASSERT_EQ(failure, "");
  EXPECT_EQ(results.size(), runs.size());
}

TEST(Mpi, ACollectiveWithAWrongResultFails) {
  // The warm-up copies the input out and the result in, and the timed call's input is lost.
  const Launched launched =
      launch_runs({run_from("workload=allreduce bytes=4096 device=gpu ranks_per_node=2")},
                  ORRERY_MOCK_GPU_PROGRAM, {{"LOSE_COPY", "3"}});
  EXPECT_TRUE(contains(launched.failure, "allreduce gave rank"));
}

TEST(Mpi, RateProbesSendFromEveryPairOrBothWays) {
  const auto [results, failure] =
      launch_runs({run_from("workload=two_way_stream ranks_per_node=2 bytes=8 steps=128")});
  ASSERT_EQ(failure, "");
  EXPECT_EQ(results.front().counts.messages, 2 * 128);
  const Launched pairs =
      launch_runs({run_from("workload=message_rate ranks_per_node=6 bytes=8 steps=128")});
  ASSERT_EQ(pairs.failure, "");
  EXPECT_EQ(pairs.results.front().counts.messages, 3 * 128);
}

TEST(Mpi, PipelinedNbodyTravelsInChunks) {
  // The fewest bodies whose blocks make two chunks. The run's own check is the oracle.
  const Runs runs = combinations(
      "workload=nbody device=gpu ranks_per_node=2 precision=double bodies=65537 transfer=pipelined",
      {{"variant=allgather mode=persistent"}});
  const auto [results, failure] = launch_runs(runs, ORRERY_MOCK_GPU_PROGRAM);
  ASSERT_EQ(failure, "");
  EXPECT_EQ(results.front().counts.messages, 4);
}

TEST(Mpi, TheReproducibleEnergyHasTheSameBitsOnAnyRankCount) {
  std::set<double> reproducible;
  for (int ranks = 1; ranks <= 4; ++ranks) {
    const auto [results, failure] = launch_runs(
        combinations(fmt::format("workload=nbody bodies=1001 ranks_per_node={}", ranks),
                     {{"reduction=reproducible", "reduction=tree", "reduction=naive"}}));
    ASSERT_EQ(failure, "");
    const double exact = results[0].energy.value();
    reproducible.insert(exact);
    EXPECT_NEAR(exact, -0.25, 0.03);
    EXPECT_NEAR(results[1].energy.value(), exact, 1e-15);
    EXPECT_NEAR(results[2].energy.value(), exact, 1e-13);
  }
  EXPECT_EQ(reproducible.size(), 1U);
}

TEST(Mpi, ProbesRunAndCountTheirMessages) {
  const Choices probes{"workload=pingpong", "workload=stream", "workload=flows"};
  const Runs messages =
      combinations("ranks_per_node=2 steps=64", {probes, modes, {"bytes=0", "bytes=70000"}}) +
      combinations("ranks_per_node=2 steps=64 bytes=100 device=gpu", {probes, transfers});
  const Runs others = combinations(
      "ranks_per_node=2 steps=2",
      {{"device=cpu", "device=gpu workers_per_node=4"},
       {"workload=launch", "workload=copy bytes=100", "workload=copy bytes=100 direction=to_host",
        "workload=copy bytes=100 direction=between_devices", "workload=force_kernel bodies=99",
        "workload=force_kernel bodies=99 targets=150",
        "workload=force_kernel bodies=99 forces=symmetric",
        "workload=force_kernel bodies=99 targets=7 forces=symmetric precision=double"}});
  const auto [results, failure] = launch_runs(messages + others, ORRERY_MOCK_GPU_PROGRAM);
  ASSERT_EQ(failure, "");
  for (std::size_t index = 0; index < messages.size(); ++index) {
    const long senders = messages[index].workload == scenarios::applications::flows() ? 2 : 1;
    EXPECT_EQ(results[index].counts.message_bytes,
              senders * 64 * messages[index][scenarios::arguments::bytes]);
  }
}

TEST(Mpi, TheTimeIsThatOfTheSlowestRanksSteps) {
  // Rank 1 has two of the three points.
  const auto [results, failure] = launch_runs({run_from(
      "workload=taskgraph ranks_per_node=2 width=3 steps=5 kernel=sleep iterations=10000")});
  ASSERT_EQ(failure, "");
  EXPECT_GE(results.front().seconds, 0.1);
}

TEST(Mpi, ALostCopyIsAnErrorAndNotAResult) {
  // The warm-up makes two copies a step, and the last timed one is lost.
  for (const auto& [settings, copy] :
       {std::pair("workload=nbody bodies=200 steps=2", "6"),
        {"workload=taskgraph pattern=stencil_1d width=2 steps=2", "2"}}) {
    const Launched launched =
        launch_runs({run_from(std::string(settings) + " device=gpu ranks_per_node=2")},
                    ORRERY_MOCK_GPU_PROGRAM, {{"LOSE_COPY", copy}});
    EXPECT_TRUE(launched.results.empty());
    EXPECT_TRUE(contains(launched.failure, "wrong answer"));
  }
}

TEST(Mpi, RefusesWhatItCannotRunByName) {
  const auto refusal_of = [](const std::string& settings) {
    return launch_runs(
               {run_from("workload=nbody bodies=9 device=gpu ranks_per_node=2 " + settings)},
               ORRERY_MOCK_GPU_PROGRAM, {{"HIDE_FROM_MPI", "1"}})
        .failure;
  };
  EXPECT_TRUE(contains(refusal_of("mapping=by_speed"), "predicted but not measured"));
  EXPECT_TRUE(contains(refusal_of("offload=remote"), "predicted but not measured"));
  EXPECT_TRUE(contains(refusal_of("bodies=2^30"), "limit of 2 GiB"));
  EXPECT_TRUE(contains(launch_runs({run_from("workload=taskgraph width=2^30")}).failure, "limit"));
  EXPECT_TRUE(contains(refusal_of("workers_per_node=16"), "a rank sees 12"));
  if (const std::string direct = refusal_of("transfer=direct"); !direct.empty()) {
    EXPECT_TRUE(contains(direct, "needs a GPU-aware MPI"));
  }
}

}  // namespace
}  // namespace orrery::testing
