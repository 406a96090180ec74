// What a campaign notices of idle workers and of other jobs, and what becomes of that.

#include <atomic>
#include <thread>

#include "api/orrery/orrery.hpp"
#include "calibrate/campaign/balance.hpp"
#include "calibrate/fit/observations.hpp"
#include "scenarios/table/columns.hpp"
#include "support/text.hpp"
#include "tests/calibrate/measuring.hpp"

namespace orrery::testing {
namespace {

calibrate::Balance balance(const std::string& settings, std::vector<long> tasks,
                           double seconds = 1) {
  return calibrate::balance_of(scenarios::from_settings(split(settings, ' ')),
                               {.seconds = seconds, .worker_tasks = std::move(tasks)})
      .value();
}

TEST(Balance, CountsOnlyWorkersThatShouldHaveWorked) {
  const std::string graph = "workload=taskgraph device=gpu workers_per_node=4 steps=40 ";
  const calibrate::Balance first_wins = balance(graph + "width=8", {305, 5, 5, 5});
  EXPECT_EQ(first_wins.idle_workers, 3);
  EXPECT_DOUBLE_EQ(first_wins.evenness, 80.0 / 305);
  EXPECT_EQ(balance(graph + "width=8", {90, 70, 85, 75}).idle_workers, 0);
  EXPECT_EQ(balance(graph + "width=2", {40, 0, 0, 40}).idle_workers, 0);
  EXPECT_EQ(balance(graph + "width=2", {80, 0, 0, 0}).idle_workers, 1);
  EXPECT_EQ(balance(graph + "width=64 pattern=tree steps=5", {31, 0, 0, 0}).idle_workers, 0);
  // Tasks of a few microseconds.
  EXPECT_EQ(balance(graph + "width=8", {320, 0, 0, 0}, 2e-3).idle_workers, 0);
  EXPECT_EQ(balance("workload=nbody bodies=99 workers_per_node=2", {1, 0}).idle_workers, 1);
}

TEST_F(Measure, RecordsTheBalanceOfEveryRuntimesCores) {
  // Three points on two workers: two and one.
  for (const char* layout : {"runtime=mpi", "ranks_per_node=2", "runtime=mpp"}) {
    ASSERT_EQ(run_orrery(sleeps("1") +
                         Words{"--set", "width=3", "--set", "workers_per_node=2", "--set", layout})
                  .exit_code,
              0);
  }
  EXPECT_EQ(cells("worker_balance"), Words(3, "0.75"));
}

TEST_F(Measure, WarnsOnceOfIdleWorkersAndTheSelftestFails) {
  const Words idle = mock_launcher("result 1 worker_tasks=305,5,5,5");
  const ProcessResult result =
      run_orrery(sleeps("1", 2) + idle + Words{"--set", "width=8", "--set", "workers_per_node=4"});
  EXPECT_EQ(result.exit_code, 0);
  const std::string warning = "3 of 4 cores stood idle (tasks on each: 305, 5, 5, 5)";
  EXPECT_TRUE(contains(result.errors, warning));
  EXPECT_EQ(result.errors.find(warning), result.errors.rfind(warning));
  EXPECT_EQ(cells("worker_balance"), Words(2, "0.262"));

  // Requests other than graphs have no iterations, so each is answered by its workload.
  const std::string all = folder_.write(
      "all", fmt::format("for word; do case $word in workload=*) sh {} iterations=1;; esac; done",
                         folder_ / "launcher"));
  const Words selftest{
      "selftest", "--gpus", "4", "--runtime", "mpi", "--launcher", "sh " + all + " {program}"};
  const ProcessResult tested = run_orrery(selftest);
  EXPECT_EQ(tested.exit_code, 1);
  EXPECT_TRUE(contains(tested.output, "failed   mpi on gpu: 3 of 4 GPUs stood idle"));

  mock_launcher("result 1 worker_tasks=48,48,48,16");
  EXPECT_TRUE(
      contains(run_orrery(selftest).output, "failed   mpi on gpu: uneven tasks on each GPU"));
}

TEST_F(Measure, RepeatsADisturbedRunAndMarksItIfThatDoesNotHelp) {
  const std::string tries = folder_ / "tries";
  const ProcessResult passing =
      run_orrery(sleeps("1") + mock_launcher(fmt::format(
                                   "echo >>{0}; [ $(wc -l <{0}) -lt 3 ] && "
                                   "result 9 lost_cpu_share=0.5 || result 1 lost_cpu_share=0",
                                   tries)));
  EXPECT_FALSE(contains(passing.errors, "busy"));
  EXPECT_EQ(cells("seconds"), Words{"1"});

  const ProcessResult lasting =
      run_orrery(sleeps("2", 2) + mock_launcher("result 9 lost_cpu_share=0.5"));
  EXPECT_EQ(lasting.exit_code, 0);
  EXPECT_TRUE(contains(lasting.errors, "the machine is busy: in 2 of 2 new rows"));
  EXPECT_EQ(cells("lost_cpu_share"), (Words{"0.0000", "0.5000", "0.5000"}));
}

TEST_F(Measure, NoticesRealBusyLoops) {
  if (!std::filesystem::exists("/proc/self/schedstat"))
    GTEST_SKIP() << "the kernel counts no waits";
  std::vector<std::jthread> loops;
  for (std::size_t count = 0; count < 2 * usable_cores(); ++count) {
    loops.emplace_back([](const std::stop_token& stop) {
      while (!stop.stop_requested()) continue;
    });
  }
  const ProcessResult result =
      run_orrery(sleeps("30000000") + Words{"--set", "kernel=busy_wait", "--retries", "0"});
  EXPECT_TRUE(contains(result.errors, "the machine is busy"));
  EXPECT_GT(to_number(cells("lost_cpu_share").at(0)), 0.1);
}

TEST(Observations, PreferQuietRowsAndRememberThatThereWereNone) {
  const std::vector tables{scenarios::parse_run_table(
      "workload;bodies;seconds;lost_cpu_share\n"
      "nbody;10;9;0,5\nnbody;10;1;0\nnbody;10;8;40%\nnbody;10;2;\nnbody;20;7;0.3\n",
      "runs.csv")};
  const auto observations = calibrate::observations_of(
      tables, platforms::Platform::read(source_dir() / "platforms/examples/laptop.xml"));
  EXPECT_EQ(observations.at(0).measured_seconds, (std::vector{1.0, 2.0}));
  EXPECT_FALSE(observations.at(0).disturbed);
  EXPECT_EQ(observations.at(1).measured_seconds, std::vector{7.0});
  EXPECT_TRUE(observations.at(1).disturbed);
}

TEST(RunTables, KeepColumnsOfTheirOwnThatResembleLaterOnes) {
  const auto table = scenarios::parse_run_table(
      "workload,bodies,workers_balance,lost_cpu_share\nnbody,10,good,little\n", "runs.csv");
  EXPECT_EQ(table.rows.size(), 1U);
}

TEST_F(Measure, AFailedValidationComesFirstAndWithEveryUseOfTheModel) {
  // Only the held-out graphs have that many iterations, and so they are slow.
  const Words launcher = {"--launcher", "sh " + folder_.write("slow", R"(
    "$@" | case "$*" in *iterations=100000*) sed 's/\tseconds=[^\t]*/\tseconds=100/';; *) cat;; esac
  )") + " {program}"};
  const std::string out = folder_ / "out";
  const ProcessResult calibrated = run_orrery(
      Words{"calibrate", "--out", out} + launcher +
      split("--cores 1 --gpus 0 --runtime mpi --repetitions 1 --run-seconds 0.003", ' '));
  ASSERT_EQ(calibrated.exit_code, 1) << calibrated.errors;
  EXPECT_TRUE(calibrated.output.starts_with("The model FAILED its validation"))
      << calibrated.output;
  EXPECT_FALSE(contains(calibrated.output, "Next:"));

  const std::string warning = "this model failed its validation";
  const Words model{"--model", out + "/model.json"};
  const Words question{"--set", "workload=nbody", "--set", "bodies=1000"};
  for (const Words& use : {Words{"predict"} + question, Words{"explain"} + question,
                           Words{"advise"} + question, Words{"report", "--out", out + "/r.html"},
                           Words{"platform", "export", "--out", out + "/smpi"}}) {
    const ProcessResult result = run_orrery(use + model);
    EXPECT_EQ(result.exit_code, 0);
    EXPECT_TRUE(result.errors.starts_with("warning: " + warning)) << use[0] << result.errors;
  }
  EXPECT_TRUE(contains(read_file(out + "/r.html", 1 << 24), warning));
  const Answer answer = Predictor::load(model[1]).predict({{"workload", "nbody"}, {"bodies", "9"}});
  EXPECT_TRUE(answer.warnings.at(0).starts_with(warning));
}

}  // namespace
}  // namespace orrery::testing
