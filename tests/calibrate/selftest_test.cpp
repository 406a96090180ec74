// The self-test without GPUs, and programs behind a prefix. See also tests/real/four_gpus_test.cpp.

#include "calibrate/campaign/shell.hpp"
#include "support/text.hpp"
#include "tests/calibrate/measuring.hpp"

namespace orrery::testing {
namespace {

TEST(Selftest, PassesWithoutAGpuAndNamesTheVersions) {
  const ProcessResult result = run_orrery({"selftest", "--gpus", "0", "--format", "csv"});
  EXPECT_EQ(result.exit_code, 0) << result.output;
  for (const char* row : {"verdict,subject,detail,remedy\n", "\nfound,mpi,", "\nok,mpi on cpu,",
                          "\nok,proxy on cpu,", "\nskipped,2 nodes,"}) {
    EXPECT_TRUE(contains(result.output, row));
  }
}

TEST(Selftest, NamesTheFirstCauseAndSkipsWhatRestsOnIt) {
  const ProcessResult result = run_orrery({"selftest", "--cores", "2", "--launcher", "{program}"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.output, "failed   mpi on cpu: this run needs 2 ranks"));
  EXPECT_TRUE(contains(result.output, "remedy: use the launcher of the MPI"));
  EXPECT_TRUE(contains(result.output, "skipped  proxy on cpu: 'mpi on cpu' must pass first"));
}

TEST(Selftest, FailsWhereTheJobsGpusAreHidden) {
  const ProcessResult result = run_process(
      {{build_dir() / "orrery", "selftest", "--runtime", "mpi"},
       {{"SLURM_GPUS_ON_NODE", "4"}, {"CUDA_VISIBLE_DEVICES", ""}, {"ROCR_VISIBLE_DEVICES", ""}}});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.output, "failed   gpus: Slurm gave this job GPUs"));
}

TEST(Selftest, CrossesTwoNodes) {
  const ProcessResult result =
      run_process({{source_dir() / "scripts/test-network", "--hosts", "2", "--mbit", "1000",
                    build_dir() / "orrery", "selftest", "--gpus", "0"}});
  if (result.exit_code == 77) GTEST_SKIP() << result.errors;
  EXPECT_EQ(result.exit_code, 0) << result.output;
  EXPECT_TRUE(contains(result.output, "ok       mpi on cpu, 2 nodes"));
  EXPECT_TRUE(contains(result.output, "ok       proxy on cpu, 2 nodes"));
}

TEST_F(Measure, EveryProgramStartsBehindThePrefix) {
  if (run_process({{"unshare", "--mount", "true"}}).exit_code != 0) GTEST_SKIP() << "needs root";
  // As in a container, the programs are at a path that has none outside.
  const std::string inside = folder_ / "only inside";
  std::filesystem::create_directory(inside);
  const std::string prefix = calibrate::shell_words(
      {"unshare", "--mount", "sh", "-c", R"(mount --bind "$0" "$1" && shift && exec "$@")",
       build_dir() / "libexec/orrery", inside});
  EXPECT_EQ(run_orrery({"selftest", "--programs", inside}).exit_code, 2);
  const ProcessResult result =
      run_orrery({"selftest", "--gpus", "0", "--programs", inside, "--prefix", prefix});
  EXPECT_EQ(result.exit_code, 0) << result.output << result.errors;
  EXPECT_EQ(std::ranges::count(result.output, '\n') - 1,
            std::ranges::count(run_orrery({"selftest", "--gpus", "0"}).output, '\n'));
}

TEST_F(Measure, RefusesAPrefixThatStartsNothing) {
  const std::string touched = folder_ / "touched";
  for (const auto& [prefix, message] : std::vector<std::pair<std::string, std::string>>{
           {"no-such-container exec", "cannot run no-such-container"},
           {"apptainer exec 'image", "close its quotes"},
           {"env $(touch " + touched + ")", "in a script"}}) {
    const ProcessResult result = run_orrery(sleeps("1") + Words{"--prefix", prefix});
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, message));
  }
  EXPECT_FALSE(std::filesystem::exists(touched));
}

}  // namespace
}  // namespace orrery::testing
