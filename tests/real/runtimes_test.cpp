#include <filesystem>

#include "tests/real/expectations.hpp"

#include "scenarios/applications/taskgraph/taskgraph.hpp"

#define SKIP_WITHOUT_STARPU() \
  if (!ORRERY_HAS_STARPU) GTEST_SKIP() << "built without StarPU"
#define SKIP_WITHOUT_HOST_OFFLOAD() \
  if (!ORRERY_HAS_HOST_OFFLOAD) GTEST_SKIP() << "built without Clang's host offload devices"

namespace orrery::testing {
namespace {

const Environment proxies_together{{"ORRERY_PROXIES_SHARE_NODES", "1"}};
const Environment single_threaded{{"ORRERY_PROXIES_SHARE_NODES", "1"},
                                  {"ORRERY_PROXY_EXECUTOR", "single_threaded"}};
const Choices insertions{"variant=implicit", "variant=explicit"};

/// 211 bodies split evenly over nothing, and 2 leave workers without any.
Runs bodies(const std::string& settings, std::vector<Choices> more = {}) {
  more.push_back({"bodies=2", "bodies=211", "bodies=211 precision=double"});
  return combinations("workload=nbody steps=3 " + settings, more);
}

Runs graphs(const std::string& settings, std::vector<Choices> more = {}) {
  more.push_back(every<scenarios::Pattern>("pattern"));
  return combinations("workload=taskgraph width=11 steps=14 graphs=2 output_bytes=48 " + settings,
                      more);
}

Runs kernels(const std::string& settings) {
  return combinations(
      "workload=taskgraph width=5 pattern=stencil_1d iterations=20 " + settings,
      {{"kernel=busy_wait", "kernel=compute_bound", "kernel=compute_bound2", "kernel=sleep",
        "kernel=load_imbalance imbalance=1", "kernel=memory_bound scratch_bytes=4096"}});
}

class Runtimes : public ::testing::TestWithParam<int> {
 protected:
  static std::string starpu(int workers_a_rank) {
    return fmt::format("runtime=starpu ranks_per_node={} workers_per_node={}", GetParam(),
                       workers_a_rank * GetParam());
  }
  static std::string proxy(int devices_a_node) {
    return fmt::format("runtime=mpp nodes={} workers_per_node={}", GetParam(), devices_a_node);
  }
};

INSTANTIATE_TEST_SUITE_P(, Runtimes, ::testing::Range(1, 5));

TEST_P(Runtimes, StarpuAgreesWithTheSerialResult) {
  SKIP_WITHOUT_STARPU();
  expect_serial_answers(bodies(starpu(2), {insertions}));
  expect_complete_graphs(graphs(starpu(GetParam() < 3 ? 2 : 1), {insertions}));
}

TEST_P(Runtimes, ProxyAgreesWithTheSerialResult) {
  for (const Environment& executor : {proxies_together, single_threaded}) {
    expect_serial_answers(bodies(proxy(1)) + bodies(proxy(3)), "", executor);
    expect_complete_graphs(graphs(proxy(1)) + graphs(proxy(2)), "", executor);
  }
}

TEST_P(Runtimes, ProxyStagesTheBuffersOfMockGpus) {
  const std::string settings = proxy(2) + " device=gpu";
  expect_serial_answers(bodies(settings), ORRERY_MOCK_GPU_PROGRAM, single_threaded);
  expect_complete_graphs(graphs(settings), ORRERY_MOCK_GPU_PROGRAM, single_threaded);
}

TEST_P(Runtimes, LlvmProgramsAgreeWithTheSerialResult) {
  SKIP_WITHOUT_HOST_OFFLOAD();
  const std::string settings =
      fmt::format("runtime=mpp variant=llvm workers_per_node={}", GetParam());
  expect_serial_answers(bodies(settings));
  // More inputs than one launch takes.
  expect_complete_graphs(
      graphs(settings) + kernels(settings) +
      Runs{run_from("workload=taskgraph width=70 pattern=all_to_all " + settings)});
}

TEST(OpenmpKernels, RunUnderEveryRuntime) {
  SKIP_WITHOUT_HOST_OFFLOAD();
  Choices layouts{"ranks_per_node=3 workers_per_node=6", "runtime=mpp nodes=3 workers_per_node=2"};
  if (ORRERY_HAS_STARPU) layouts.emplace_back("runtime=starpu ranks_per_node=3 workers_per_node=6");
  for (const std::string& layout : layouts) {
    expect_serial_answers(bodies(layout + " api=openmp"), "", proxies_together);
    expect_complete_graphs(kernels(layout + " api=openmp"), "", proxies_together);
  }
}

TEST(Starpu, RunsUnderEveryScheduler) {
  SKIP_WITHOUT_STARPU();
  const Choices schedulers{"scheduler=eager",  "scheduler=prio",      "scheduler=random",
                           "scheduler=ws",     "scheduler=lws",       "scheduler=dm",
                           "scheduler=dmda",   "scheduler=dmdar",     "scheduler=dmdas",
                           "scheduler=dmdasd", "scheduler=heteroprio"};
  const std::string layout = "runtime=starpu ranks_per_node=2 workers_per_node=4";
  expect_serial_answers(combinations("workload=nbody steps=3 bodies=211 " + layout, {schedulers}));
  expect_complete_graphs(kernels(layout));
}

TEST(Starpu, LeavesTheUsersSamplingDirectoryAlone) {
  SKIP_WITHOUT_STARPU();
  const TemporaryFolder users;
  const TemporaryFolder scratch;
  expect_serial_answers({run_from("workload=nbody bodies=50 runtime=starpu")}, "",
                        {{"STARPU_HOME", users.path()},
                         {"STARPU_PERF_MODEL_DIR", users.path()},
                         {"XDG_CACHE_HOME", users.path()},
                         {"STARPU_NCPU", "5"},
                         {"TMPDIR", scratch.path()}});
  EXPECT_TRUE(std::filesystem::is_empty(users.path()));
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST(BuildStarpu, RefusesATarballOfSomethingElse) {
  const TemporaryFolder cache;
  const auto refusal_of = [&](const std::string& tarball) {
    const ProcessResult result = run_process({{source_dir() / "scripts/build-starpu", "cpu",
                                               "--cache", cache.path(), "--tarball", tarball}});
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_EQ(result.output, "");
    return result.errors;
  };
  EXPECT_TRUE(contains(refusal_of(cache / "absent.tar"), "no such tarball"));
  EXPECT_TRUE(contains(refusal_of(cache.write("text.tar", "words")), "is not a tarball"));
}

TEST(BuildStarpu, RefusesAReleaseThatWouldUseOneAmdGpu) {
  const TemporaryFolder folder;
  folder.write("starpu-1.4.7/configure.ac", "AC_INIT([StarPU], [1.4.7], [], [starpu])\n");
  ASSERT_EQ(run_process({{"tar", "-czf", folder / "old.tgz", "-C", folder.path(), "starpu-1.4.7"}})
                .exit_code,
            0);
  const ProcessResult result =
      run_process({{source_dir() / "scripts/build-starpu", "hip", "--cache", folder.path(),
                    "--tarball", folder / "old.tgz"}});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.errors, "name a tarball of 1.4.10 or later"));
}

TEST(Proxy, SendsLargeBuffersInFragments) {
  const long bytes = 2 * scenarios::fragment_bytes + 16;
  const std::string settings = fmt::format(
      "workload=taskgraph runtime=mpp nodes=2 width=2 steps=2 pattern=stencil_1d output_bytes={}",
      bytes);
  for (const Launched& launched : {launch_runs({run_from(settings)}, "", proxies_together),
                                   launch_runs({run_from(settings + " device=gpu")},
                                               ORRERY_MOCK_GPU_PROGRAM, single_threaded)}) {
    ASSERT_EQ(launched.failure, "");
    EXPECT_TRUE((launched.results.front().counts == Counts{4, 2 * 3, 2 * bytes}));
  }
}

TEST(Proxy, AWrongAnswerReachesTheHeadAndEndsTheJob) {
  Environment environment = single_threaded;
  environment["LOSE_COPY"] = "3";
  const Launched launched = launch_runs(
      {run_from("workload=taskgraph runtime=mpp nodes=2 device=gpu pattern=all_to_all")},
      ORRERY_MOCK_GPU_PROGRAM, environment);
  EXPECT_TRUE(contains(launched.failure, "proxy "));
  EXPECT_TRUE(contains(launched.failure, "wrong answer"));
}

TEST(Proxy, ARefusalOnAProxyReachesTheHead) {
  const Launched launched =
      launch_runs({run_from("workload=nbody bodies=99 runtime=mpp device=gpu workers_per_node=13")},
                  ORRERY_MOCK_GPU_PROGRAM, single_threaded);
  EXPECT_TRUE(contains(launched.failure, "proxy 0: workers_per_node=13 with device=gpu needs"));
}

TEST(Proxy, RefusesToCountOneNodeAsTwo) {
  const Launched launched = launch_runs({run_from("workload=nbody bodies=9 runtime=mpp nodes=2")});
  EXPECT_TRUE(contains(launched.failure, "2 proxies are on one node"));
}

TEST(Llvm, BesideProxiesRefusesALibraryWithoutThePluginAndAnUnexpectedCount) {
  SKIP_WITHOUT_HOST_OFFLOAD();
  const auto failure = [](long nodes, const Environment& environment) {
    return launch_runs({run_from(fmt::format(
                           "workload=nbody bodies=9 runtime=mpp variant=llvm nodes={}", nodes))},
                       "", environment)
        .failure;
  };
  EXPECT_TRUE(contains(failure(2, {{"ORRERY_PROXY_DEVICES", "2"}}), "has no MPI plugin"));
  // The plugin would load MPI. Clang has four devices on the CPU.
  const auto with_mpi = [](const char* devices) {
    return Environment{{"ORRERY_PROXY_DEVICES", devices}, {"LD_PRELOAD", ORRERY_MPI_LIBRARY}};
  };
  EXPECT_EQ(failure(2, with_mpi("2")), "");
  EXPECT_TRUE(contains(failure(2, with_mpi("1")), "sees 4 OpenMP devices, which is not 1 on each"));
  EXPECT_TRUE(contains(failure(3, with_mpi("0")), "not as many on each of 3"));
}

TEST(Llvm, RefusesMoreDevicesThanThereAre) {
  SKIP_WITHOUT_HOST_OFFLOAD();
  const Launched launched = launch_runs(
      {run_from("workload=nbody bodies=9 runtime=mpp variant=llvm workers_per_node=64")});
  EXPECT_TRUE(contains(launched.failure, "needs 64 OpenMP devices"));
}

}  // namespace
}  // namespace orrery::testing
