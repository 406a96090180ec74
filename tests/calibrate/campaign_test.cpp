#include <signal.h>
#include <unistd.h>

#include <chrono>
#include <future>
#include <map>
#include <random>
#include <thread>

#include <fmt/format.h>

#include "calibrate/campaign/calibration_plan.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/csv.hpp"
#include "support/text.hpp"
#include "tests/calibrate/measuring.hpp"

namespace orrery::testing {
namespace {

TEST_F(Measure, WritesLabelledRowsAndDoesNotMeasureThemTwice) {
  const Words command = sleeps("2000, 5000", 2) + Words{"--machine", "a, \"b\""};
  ASSERT_EQ(run_orrery(command).exit_code, 0);
  for (const auto& row : scenarios::read_run_table(table_).rows) {
    EXPECT_EQ(row.run.machine, "a, \"b\"");
    EXPECT_EQ(row.run.program, "orrery");
    EXPECT_GE(row.seconds.value(), row.run[scenarios::arguments::iterations] * 1e-6);
  }
  EXPECT_TRUE(contains(read_file(table_, 1 << 20), "MPI"));
  EXPECT_TRUE(contains(run_orrery(command).errors, "already"));
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{2000, 2}, {5000, 2}}));
  ASSERT_EQ(run_orrery(command + Words{"--again", "--repetitions", "1"}).exit_code, 0);
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{2000, 3}, {5000, 3}}));
}

TEST_F(Measure, KilledAtTwentyRandomMomentsItEndsWithEveryRowOnce) {
  std::string iterations;
  std::map<long, int> expected;
  for (long point = 20'000; point < 20'060; ++point) {
    iterations += fmt::format("{},", point);
    expected[point] = 3;
  }
  const Words command = sleeps(iterations, 3);
  std::mt19937 random(1);
  // Each life is cut soon after its first row or before it, however busy the machine is.
  const std::string killer =
      "rows() { cat \"$0\" 2>/dev/null | wc -l; }; wait_for_row=$1; delay=$2; shift 2; "
      "before=$(rows); \"$@\" & "
      "while [ $wait_for_row = 1 ] && [ $(rows) -le $((before + 1)) ] && kill -0 $!; do sleep "
      "0.01; done; "
      "sleep $delay; kill -KILL $!; wait $!";
  for (int kill = 0; kill < 20; ++kill) {
    const double delay = std::uniform_real_distribution(0.0, kill % 2 == 0 ? 0.3 : 0.1)(random);
    const ProcessResult killed =
        run_process({.arguments = Words{"sh", "-c", killer, table_, std::to_string(kill % 2),
                                        std::to_string(delay), build_dir() / "orrery"} +
                                  command});
    ASSERT_EQ(killed.exit_code, 128 + SIGKILL) << killed.errors;
  }
  EXPECT_GE(rows_by_iterations().size(), 10U);
  ASSERT_EQ(run_orrery(command).exit_code, 0);
  EXPECT_EQ(rows_by_iterations(), expected);
}

TEST_F(Measure, CtrlCStopsTheRunAndSaysHowToContinue) {
  const ProcessResult stopped = run_process(
      {.arguments = orrery_under_timeout("INT", 2) + sleeps("1") + mock_launcher("sleep 100")});
  EXPECT_EQ(stopped.exit_code, 1);
  EXPECT_TRUE(contains(stopped.errors, "the same command continues"));
}

TEST_F(Measure, AKillTakesTheRanksWithItEvenBehindAShell) {
  // The rank holds the lock for as long as it lives.
  const std::string launcher =
      "mpiexec -n {ranks} flock lock sh -c 'touch ready; sleep 500' {program}; "
      "true";
  const std::string killer =
      "cd \"$0\"; \"$@\" & until [ -e ready ]; do sleep 0.05; done; "
      "kill -KILL $!; flock --timeout 60 lock true";
  const ProcessResult killed =
      run_process({.arguments = Words{"sh", "-c", killer, folder_.path(), build_dir() / "orrery"} +
                                sleeps("1") + Words{"--launcher", launcher},
                   .timeout_seconds = 120});
  EXPECT_EQ(killed.exit_code, 0) << killed.errors;
}

TEST_F(Measure, AgainContinuesWhereItStoppedAndThenAddsMore) {
  ASSERT_EQ(run_orrery(sleeps("1", 2) + mock_launcher("result 1")).exit_code, 0);
  const Words again = sleeps("1, 2", 5) + Words{"--again"};
  const std::string three_more_then_fail =
      fmt::format("[ $(wc -l <{}) -lt 6 ] && result 1", table_);
  EXPECT_EQ(run_orrery(again + mock_launcher("sleep 0.3; " + three_more_then_fail)).exit_code, 1);
  ASSERT_GT(cells("source").size(), 2U);
  ASSERT_LT(cells("source").size(), 12U);
  ASSERT_EQ(run_orrery(again + mock_launcher("result 1")).exit_code, 0);
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{1, 7}, {2, 5}}));
  ASSERT_EQ(run_orrery(again + mock_launcher("result 1")).exit_code, 0);
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{1, 12}, {2, 10}}));
}

TEST_F(Measure, FindsItsRowsAgainWhateverTheLabel) {
  for (const char* label : {"lab ", " lab", "lab", "\tlab\n", "=lab", "=lab "}) {
    ASSERT_EQ(
        run_orrery(sleeps("1") + mock_launcher("result 1") + Words{"--machine", label}).exit_code,
        0);
  }
  EXPECT_EQ(cells("machine"), (Words{"lab", "=lab"}));
}

TEST_F(Measure, TwoJobsShareOneTable) {
  const Words command = sleeps("1", 20) + mock_launcher("result 1");
  auto other = std::async([&] { return run_orrery(command + Words{"--set", "iterations=2,3,4"}); });
  EXPECT_EQ(run_orrery(command + Words{"--set", "iterations=5,6,7"}).exit_code, 0);
  EXPECT_EQ(other.get().exit_code, 0);
  EXPECT_EQ(rows_by_iterations(),
            (std::map<long, int>{{2, 20}, {3, 20}, {4, 20}, {5, 20}, {6, 20}, {7, 20}}));
}

TEST_F(Measure, AHungOrCrashedRunIsReportedAndLosesNoOther) {
  const ProcessResult result = run_orrery(
      sleeps("1, 2, 3, 4", 2) + Words{"--timeout", "2"} +
      mock_launcher("[ $n = 2 ] && sleep 100; [ $n = 3 ] && echo oops >&2 && exit 9; result 1"));
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_TRUE(contains(result.errors, "iterations=2: stopped after 2 s"));
  EXPECT_TRUE(contains(result.errors, "exit code 9 and no result:\noops"));
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{1, 2}, {4, 2}}));
}

TEST_F(Measure, RepeatsOnlyTheNoisyPointAndOnlyWithinTheBudget) {
  const Words command = sleeps("1, 2", 3) + Words{"--noise", "1e-9", "--max-repetitions", "7"} +
                        mock_launcher("[ $n = 1 ] && result 5 || result $$");
  ASSERT_EQ(run_orrery(command + Words{"--budget", "0"}).exit_code, 0);
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{1, 3}, {2, 3}}));
  ASSERT_EQ(run_orrery(command).exit_code, 0);
  EXPECT_EQ(rows_by_iterations(), (std::map<long, int>{{1, 3}, {2, 7}}));
}

TEST_F(Measure, EachRepetitionHasAnotherOrder) {
  ASSERT_EQ(run_orrery(sleeps("1,2,3,4,5,6,7,8", 2) + mock_launcher("result 1")).exit_code, 0);
  std::vector<long> order;
  for (const auto& row : scenarios::read_run_table(table_).rows)
    order.push_back(row.run[scenarios::arguments::iterations]);
  ASSERT_EQ(order.size(), 16U);
  EXPECT_FALSE(std::equal(order.begin(), order.begin() + 8, order.begin() + 8));
  EXPECT_TRUE(std::is_permutation(order.begin(), order.begin() + 8, order.begin() + 8));
}

TEST_F(Measure, ATemplateGetsTheLayout) {
  const ProcessResult result = run_orrery(
      sleeps("1") + Words{"--set", "nodes=2", "--set", "ranks_per_node=3", "--hosts", "a,b,c",
                          "--launcher",
                          "echo {ranks} {nodes} {ranks_per_node} {hosts} {program} >&2"});
  EXPECT_TRUE(contains(result.errors, "6 2 3 a,b /"));
}

TEST_F(Measure, ALauncherThatMisplacesRanksGivesNoRow) {
  const ProcessResult result =
      run_orrery(sleeps("1") + Words{"--set", "ranks_per_node=2", "--launcher", "{program}"});
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.errors, "needs 2 ranks and was started with 1"));
  EXPECT_TRUE(rows_by_iterations().empty());
}

TEST_F(Measure, PlansWithoutRunning) {
  const std::string script = folder_ / "job.sh";
  const ProcessResult plan = run_orrery(sleeps("60000000", 2) +
                                        Words{"--set", "nodes=4", "--dry-run", "--sbatch", script});
  EXPECT_EQ(plan.exit_code, 0);
  EXPECT_TRUE(contains(plan.errors, "2 rows to measure on up to 4 node(s)"));
  EXPECT_TRUE(contains(plan.output, "assumed"));
  EXPECT_FALSE(std::filesystem::exists(table_));
  const std::string text = read_file(script, 1 << 20);
  EXPECT_TRUE(contains(text, "#SBATCH --nodes=4\n"));
  EXPECT_TRUE(contains(text, "a scenario.toml' --out " + table_ + " --set nodes=4\n"));
}

TEST_F(Measure, TracesOneRun) {
  const std::string trace = folder_ / "trace.json";
  const Words command = sleeps("1") + Words{"--trace", trace, "--set"};
  EXPECT_EQ(run_orrery(command + Words{"iterations=1,2"}).exit_code, 2);
  ASSERT_EQ(run_orrery(command + Words{"ranks_per_node=2"}).exit_code, 0);
  EXPECT_TRUE(contains(read_file(trace, 1 << 20), "rank 1"));
  EXPECT_TRUE(contains(read_file(trace, 1 << 20), "compute"));
}

TEST_F(Measure, RefusesBeforeItRunsAnything) {
  for (const auto& [words, message] : std::vector<std::pair<Words, std::string>>{
           {{"--set", "nodes=1,3", "--hosts", "a,b"}, "needs 3 nodes"},
           {{"--set", "mapping=by_speed"}, "mapping=by_speed"},
           {{"--launcher", "mpirun"}, "unknown launcher"},
           {{"--hosts", "node[1-4]"}, "not a host name"},
           {{"--programs", folder_.path()}, "install libopenmpi-dev"},
           {{"--runs", table_}, "either a scenario file"}}) {
    const ProcessResult result = run_orrery(sleeps("1") + words);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, message));
    EXPECT_FALSE(std::filesystem::exists(table_));
  }
}

TEST(Calibrate, WritesAModelThatPredictsAndMeasuresNothingTwice) {
  const TemporaryFolder folder;
  const Words command{"calibrate",
                      "--out",
                      folder / "made here",
                      "--cores",
                      "1",
                      "--gpus",
                      "0",
                      "--runtime",
                      "mpi",
                      "--repetitions",
                      "1",
                      "--run-seconds",
                      "0.003"};
  EXPECT_TRUE(contains(run_orrery(command + Words{"--dry-run"}).output, "force_kernel"));
  EXPECT_FALSE(std::filesystem::exists(folder / "made here"));
  const ProcessResult first = run_orrery(command);
  // Runs this short may miss their validation.
  ASSERT_EQ(first.exit_code, first.output.starts_with("The model FAILED") ? 1 : 0) << first.errors;
  EXPECT_TRUE(contains(first.output, "error_percent"));
  EXPECT_TRUE(contains(first.errors, "ok       mpi on cpu"));
  const std::string rows = read_file(folder / "made here/runs.csv", 1 << 20);
  EXPECT_EQ(run_orrery(command).output, first.output);
  EXPECT_EQ(read_file(folder / "made here/runs.csv", 1 << 20), rows);
  const ProcessResult predicted = run_orrery({"predict", "--model", folder / "made here/model.json",
                                              "--runs", folder / "made here/held-out.csv"});
  EXPECT_EQ(predicted.exit_code, 0) << predicted.errors;
}

TEST(TaskBench, PrintsTaskBenchsTotals) {
  SKIP_WITHOUT_SHARED_DATA();
  int rows = 0;
  const std::string totals = read_file(shared_dir() / "samples/taskbench-totals.csv", 1 << 20);
  scenarios::read_csv(totals, ',', "totals", [&](std::size_t line, auto fields) {
    if (line == 1) return true;
    // Open MPI starts a lone rank much faster without its launcher.
    Words command{"taskbench", "--launcher",
                  "OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 {program}"};
    if (!fields[0].empty()) command = command + split(fields[0], ' ');
    const std::string report = run_orrery(command).output;
    EXPECT_TRUE(
        contains(report, fmt::format("Tasks {}\nTotal Dependencies {}\n", fields[1], fields[2])));
    EXPECT_TRUE(contains(report, fmt::format("FLOPs {}\nTotal Bytes {}\n", fields[3], fields[4])));
    return ++rows > 0;
  });
  EXPECT_GT(rows, 50);
}

TEST(TaskBench, RunsUnlikeGraphsTogetherOnSeveralRanks) {
  const ProcessResult result =
      run_orrery(Words{"taskbench"} +
                 split("-steps 5 -width 6 -type stencil_1d -and -steps 7 -type tree -output "
                       "64 -nodes 2 --set ranks_per_node=3",
                       ' '));
  EXPECT_TRUE(contains(result.output, "Total Tasks 53\nTotal Dependencies 86\n")) << result.errors;
}

TEST(TaskBench, RefusesUnknownFlagsAndBadValues) {
  for (const auto& [words, message] :
       std::vector<std::pair<Words, std::string>>{{{"-stps", "3"}, "did you mean '-steps'"},
                                                  {{"-width"}, "needs a value"},
                                                  {{"-width", "0"}, "width"},
                                                  {{"-type", "stencil"}, "unknown pattern"}}) {
    const ProcessResult result = run_orrery(Words{"taskbench"} + words);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, message));
  }
}

TEST(ResultReader, ReadsLinesThatArriveInPiecesAmongOtherOutput) {
  const scenarios::Result sent{.seconds = 0.1 + 0.2,
                               .counts = {1, 2, 1L << 50},
                               .hardware = "a=b\tc",
                               .spans = {{3, 1, "wait", 0.5, 1.5}}};
  scenarios::ResultReader reader;
  std::vector<scenarios::Result> read;
  for (const char letter : "a banner\n0: " + to_lines(sent)) {
    for (const auto& result : reader.read({&letter, 1})) read.push_back(result);
  }
  ASSERT_EQ(read.size(), 1U);
  EXPECT_EQ(read[0].seconds, sent.seconds);
  EXPECT_TRUE(read[0].counts == sent.counts);
  EXPECT_EQ(read[0].hardware, "a=b c");
  EXPECT_EQ(read[0].spans.at(0).end_seconds, 1.5);
}

TEST(CalibrationPlan, FitsAnyAllocationAndHoldsOutUnseenSizes) {
  for (const auto& [nodes, cores, gpus] :
       {std::tuple(1L, 1L, 0L), {1, 8, 0}, {1, 16, 1}, {3, 3, 0}, {8, 64, 4}}) {
    const calibrate::Resources resources{
        nodes,
        cores,
        gpus,
        {{}, {.runtime = scenarios::Runtime::starpu}, {.runtime = scenarios::Runtime::mpp}}};
    const auto [fitted, held_out] =
        plan_calibration(resources, {.gpu_pairs_per_second = 2e12}, 0.03);
    EXPECT_GE(held_out.size(), gpus > 0 ? 13U : 3U);
    for (const scenarios::Run& run : fitted) {
      EXPECT_LE(run.nodes, nodes);
      EXPECT_LE(run.workers_per_node, run.on_gpu() ? gpus : cores) << describe(run);
      for (const scenarios::Run& unseen : held_out) {
        EXPECT_TRUE(unseen[scenarios::arguments::bodies] > 0
                        ? unseen[scenarios::arguments::bodies] != run[scenarios::arguments::bodies]
                        : unseen[scenarios::arguments::pattern] !=
                              run[scenarios::arguments::pattern]);
      }
    }
  }
}

}  // namespace
}  // namespace orrery::testing
