#include <fmt/format.h>

#include "calibrate/campaign/launcher.hpp"
#include "scenarios/run_table.hpp"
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
