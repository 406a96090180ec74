#include <algorithm>

#include <fmt/format.h>

#include "calibrate/campaign/launcher.hpp"
#include "scenarios/table/run_table.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

/// Real launchers, each in a setting of its own.
class Launchers : public ::testing::Test {
 protected:
  /// The exit code by which a script says that this machine cannot run it.
  static constexpr int unavailable = 77;

  /// A shell command that measures these sweeps into the table.
  std::string measure(const std::string& sweeps) {
    const std::string scenario = folder_.write(fmt::format("{}.toml", ++scenarios_), sweeps);
    return calibrate::shell_words(
        {build_dir() / "orrery", "measure", scenario, "--repetitions", "1", "--out", table_});
  }

  static ProcessResult run_in(std::vector<std::string> setting, const std::string& commands) {
    setting.insert(setting.end(), {"sh", "-ec", commands});
    return run_process({.arguments = setting, .timeout_seconds = 600});
  }

  std::vector<scenarios::Row> rows() const { return scenarios::read_run_table(table_).rows; }

  const std::string both_workloads_ =
      "ranks_per_node = 3\nmode = ['blocking', 'nonblocking', 'persistent']\nsteps = 2\n"
      "[[sweep]]\nworkload = 'nbody'\nbodies = 100\nvariant = ['allgather', 'ring']\n"
      "[[sweep]]\nworkload = 'taskgraph'\npattern = 'fft'\nwidth = 5\n";
  const std::string test_network_ = source_dir() / "scripts/test-network";
  TemporaryFolder folder_;
  std::string table_ = folder_ / "runs.csv";
  int scenarios_ = 0;
};

TEST_F(Launchers, Mpich) {
#ifdef ORRERY_MPICH_PROGRAMS
  const ProcessResult result = run_in({}, measure(both_workloads_) + " --programs " +
                                              calibrate::shell_words({ORRERY_MPICH_PROGRAMS}));
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_EQ(rows().size(), 9U);
  EXPECT_TRUE(contains(read_file(table_, 1 << 20), "MPICH"));
#else
  GTEST_SKIP() << "MPICH is not installed beside the default MPI";
#endif
}

TEST_F(Launchers, MpichThatSaysEveryRankIsAloneOnItsNode) {
#ifdef ORRERY_MPICH_PROGRAMS
  // As one does whose shared memory is UCX's.
  const ProcessResult result =
      run_in({"env", "MPIR_CVAR_NOLOCAL=1"},
             measure("workload = 'nbody'\nbodies = 7\nranks_per_node = 2\n") + " --programs " +
                 calibrate::shell_words({ORRERY_MPICH_PROGRAMS}));
  EXPECT_EQ(result.exit_code, 0) << result.errors;
#else
  GTEST_SKIP() << "MPICH is not installed beside the default MPI";
#endif
}

TEST_F(Launchers, SlurmThroughAWrittenScriptAndThroughSrun) {
  const std::string script = folder_ / "job.sh";
  const ProcessResult result = run_in(
      {source_dir() / "tests/calibrate/with-slurm"},
      fmt::format("{0} --sbatch {1}\n sbatch --wait --output {1}.log {1} || cat {1}.log >&2\n"
                  "salloc --nodes 1 {2} --launcher srun --launcher-arg=--mpi=pmix\n"
                  "! salloc --nodes 1 {3}",
                  measure(both_workloads_), script,
                  measure("workload = 'nbody'\nbodies = 7\nranks_per_node = 2\n"),
                  measure("workload = 'nbody'\nbodies = 7\nnodes = 2\n")));
  if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  EXPECT_EQ(rows().size(), 10U) << result.errors;
  for (const scenarios::Row& row : rows()) EXPECT_EQ(row.run.machine, "loopback");
  EXPECT_TRUE(contains(result.errors, "needs 2 nodes and Slurm job 3 has 1"));
}

TEST_F(Launchers, SrunOutsideAJobAsksForWholeNodesAndTheirGpus) {
  const std::string seen = folder_ / "seen";
  const std::string options =
      " --launcher srun --prefix " +
      calibrate::shell_words({calibrate::shell_words(
          {"sh", "-c",
           R"(echo "$SLURM_CPUS_ON_NODE $SLURM_GPUS_ON_NODE $SLURM_JOB_NAME" >>"$0"; exec "$@")",
           seen})});
  const ProcessResult result =
      run_in({source_dir() / "tests/calibrate/with-slurm"},
             measure("workload = 'launch'\ndevice = 'gpu'\nworkers_per_node = 2\n") + options +
                 " --launcher-arg=--mpi=pmix --launcher-arg=-J --launcher-arg=mine || true");
  if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
  EXPECT_TRUE(contains(read_file(seen, 1000), "\n4 2 mine\n")) << result.errors;
}

TEST_F(Launchers, ASlurmJobsHardwareThreadsAreNotCores) {
  const ProcessResult result = run_in(
      {source_dir() / "tests/calibrate/with-slurm"},
      "salloc --exclusive " + calibrate::shell_words({build_dir() / "orrery", "calibrate", "--out",
                                                      folder_ / "out", "--dry-run"}));
  if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
  EXPECT_TRUE(contains(result.errors, "1 node of 2 cores"));
}

/// LLVM's plugin is in no distribution. Its proxy, and the head, are scripts that say where and
/// how they were started.
class PluginLaunch : public Launchers {
 protected:
  /// Sorted lines of program, host, whether behind the prefix, and the plugin's variables.
  std::vector<std::string> started(const std::vector<std::string>& setting,
                                   const std::string& sweeps, const std::string& options) {
    const std::string log = folder_ / "log";
    std::filesystem::remove(log);
    for (const char* name : {"llvm-offload-mpi-proxy-device", "orrery-llvm"}) {
      const std::string script = folder_.write(
          name, fmt::format("#!/bin/sh\necho $(basename $0) $(hostname) $INSIDE "
                            "$OMPTARGET_DISABLE_HOST_PLUGIN ${{ROCR_VISIBLE_DEVICES-all}} >>{}\n",
                            log));
      std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    }
    const ProcessResult result =
        run_in(setting,
               fmt::format("{0} --programs {1} --prefix 'env INSIDE=inside PATH={1}:/usr/bin:/bin' "
                           "{2} || true",
                           measure("workload = 'nbody'\nbodies = 9\nruntime = 'mpp'\n"
                                   "variant = 'llvm'\ndevice = 'gpu'\n" +
                                   sweeps),
                           folder_.path().string(), options));
    if (result.exit_code == unavailable) return {};
    std::vector<std::string> lines = split(trimmed(read_file(log, 1000)), '\n');
    std::ranges::sort(lines);
    return lines;
  }

  static std::vector<std::string> expected(const std::vector<std::string>& proxies,
                                           const std::string& head) {
    std::vector<std::string> lines;
    for (const std::string& host : proxies) {
      lines.push_back("llvm-offload-mpi-proxy-device " + host + " inside 1 all");
    }
    lines.push_back("orrery-llvm " + head + " inside 1");
    return lines;
  }
};

TEST_F(PluginLaunch, PutsAProxyOnEachNodeAndAHeadWithoutGpusOnTheRightOne) {
  std::vector<std::string> launchers{"--launcher openmpi",
                                     "--launcher 'mpiexec --oversubscribe --map-by node --host "
                                     "{hosts} -n {ranks} {program}'"};
#ifdef ORRERY_MPICH_PROGRAMS
  folder_.write("orrery-mpi",
                "#!/bin/sh\necho mpi_library=MPICH\necho mpiexec=/usr/bin/mpiexec.mpich");
  std::filesystem::permissions(folder_ / "orrery-mpi", std::filesystem::perms::owner_all);
  launchers.emplace_back(
      "--launcher mpich --launcher-arg=-launcher --launcher-arg=rsh "
      "--launcher-arg=-launcher-exec --launcher-arg=/run/enter-host");
#endif
  for (const std::string& launcher : launchers) {
    for (const auto& [head, host] : {std::pair("shared", "host-1"), {"own", "host-3"}}) {
      const auto lines = started({test_network_, "--hosts", "3"},
                                 fmt::format("nodes = 2\nhead = '{}'", head), launcher);
      if (lines.empty()) GTEST_SKIP() << "there is no test network here";
      EXPECT_EQ(lines, expected({"host-1", "host-2"}, host)) << launcher;
    }
  }
}

TEST_F(PluginLaunch, WorksThroughSrun) {
  const auto lines = started({source_dir() / "tests/calibrate/with-slurm"}, "",
                             "--launcher srun --launcher-arg=--mpi=pmi2");
  if (lines.empty()) GTEST_SKIP() << "there is no Slurm here";
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_TRUE(lines[0].starts_with("llvm-offload-mpi-proxy-device localhost inside 1 "));
  EXPECT_EQ(lines[1], "orrery-llvm localhost inside 1");
}

TEST_F(Launchers, TheTestNetworkCarriesRunsAndLimitsTheirRate) {
  const ProcessResult result =
      run_in({test_network_, "--hosts", "3", "--mbit", "8"},
             measure("[[sweep]]\nworkload = 'pingpong'\nnodes = 2\nbytes = 200000\n"
                     "[[sweep]]\nworkload = 'nbody'\nnodes = 3\nranks_per_node = 2\nbodies = 100\n"
                     "[[sweep]]\nworkload = 'nbody'\nruntime = 'mpp'\nnodes = 2\nbodies = 100\n"
                     "head = ['shared', 'own']\n"));
  if (result.exit_code == unavailable) GTEST_SKIP() << result.errors;
  ASSERT_EQ(result.exit_code, 0) << result.errors;
  ASSERT_EQ(rows().size(), 4U);
  for (const scenarios::Row& row : rows()) {
    if (row.run.is_probe()) {
      EXPECT_GE(row.seconds.value(), 0.19);
    }
  }
}

TEST_F(Launchers, TheTestNetworkLeavesNothingBehindEvenWhenKilled) {
  const std::string state = "ip -oneline link | cut -d: -f2; ip netns; cat /etc/hosts; hostname";
  const ProcessResult finished = run_in({test_network_}, "exit 5");
  if (finished.exit_code == unavailable) GTEST_SKIP() << finished.errors;
  EXPECT_EQ(finished.exit_code, 5);
  const std::string before = run_in({}, state).output;
  EXPECT_FALSE(contains(before, "host-1"));
  // A process on a host holds the lock for as long as it lives.
  const ProcessResult killed =
      run_in({}, fmt::format("cd {}; {} ip netns exec host-2 setsid --wait flock lock sh -c "
                             "'touch ready; sleep 500' & until [ -e ready ]; do sleep 0.05; done; "
                             "kill -KILL $!; flock --timeout 60 lock true",
                             folder_.path().string(), calibrate::shell_words({test_network_})));
  EXPECT_EQ(killed.exit_code, 0) << killed.errors;
  EXPECT_EQ(run_in({}, state).output, before);
}

TEST_F(Launchers, TheTestNetworkRefusesBadArguments) {
  EXPECT_EQ(run_in({test_network_, "--hosts", "17"}, "true").exit_code, 2);
  EXPECT_EQ(run_in({test_network_, "--mbit", "fast"}, "true").exit_code, 2);
}

}  // namespace
}  // namespace orrery::testing
