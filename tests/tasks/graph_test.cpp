#include <random>

#include "questions/session.hpp"
#include "scenarios/tasks/application.hpp"
#include "scenarios/tasks/readers.hpp"
#include "tests/model/closed_form.hpp"
#include "tests/tasks/made_up.hpp"

namespace orrery::testing {
namespace {

tasks::Trace trace_of(const MadeUpRun& run) {
  return tasks::parse_starpu_files({{"tasks.rec", run.tasks}, {{"data.rec", run.data}}});
}

/// On a flat network, where software costs nothing and cores are as fast as the recorded ones.
class Bare {
 public:
  explicit Bare(tasks::Trace trace)
      : session_(questions::Session(bare_model())
                     .with(std::make_shared<tasks::GraphApplication>(
                         std::move(trace), flat().nodes().front().core_flops_per_second, ""))) {}
  explicit Bare(const MadeUpRun& run) : Bare(trace_of(run)) {}

  questions::Question question(const std::string& settings) const {
    std::map<std::string, std::string> columns;
    for (const std::string& setting : split(settings, ' ')) columns.insert(split_setting(setting));
    return {bare_model().platform,
            {session_.run_of(columns, bare_model().platform)},
            {.sharing = model::Sharing::fair, .seed = std::nullopt}};
  }

  model::Outcome outcome(const std::string& settings) const {
    return session_.predict(question(settings)).front().outcome;
  }
  double seconds(const std::string& settings) const { return outcome(settings).seconds; }
  const questions::Session& session() const { return session_; }

  static const model::Model& bare_model() {
    static const model::Model bare = [] {
      std::vector<scenarios::Run> runs;
      for (const char* runtime : {"mpi", "starpu", "mpp"}) {
        for (const char* device : {"cpu", "gpu"})
          runs.push_back(run_of(
              fmt::format("workload=cholesky tiles=3 tile_size=64 nodes=2 runtime={} device={}",
                          runtime, device)));
      }
      return model::Model{flat(), bare_costs(flat(), runs, {})};
    }();
    return bare;
  }

 private:
  questions::Session session_;
};

TEST(TaskGraph, IndependentTasksShareTheWorkersUnderEveryRuntime) {
  MadeUpRun run;
  for (long task = 0; task < 16; ++task) run.add("work", 1, {{task, "RW"}});
  const Bare bare(run);
  for (const std::string runtime : {"runtime=starpu", "runtime=mpi", "runtime=mpp"}) {
    EXPECT_NEAR(bare.seconds(runtime), 16, 1e-3) << runtime;
    EXPECT_NEAR(bare.seconds(runtime + " workers_per_node=4"), 4, 1e-3) << runtime;
    EXPECT_NEAR(bare.seconds(runtime + " nodes=4 workers_per_node=2"), 2, 1e-3) << runtime;
  }
}

TEST(TaskGraph, AChainAcrossNodesPaysForEachMessage) {
  MadeUpRun run;
  for (long task = 0; task < 5; ++task) run.add("link", 0.01, {{task, "R"}, {task + 1, "W"}});
  for (const std::string runtime : {"runtime=starpu", "runtime=mpi"}) {
    const model::Outcome outcome = Bare(run).outcome(runtime + " nodes=2");
    EXPECT_EQ(outcome.amounts.messages, 4) << runtime;
    EXPECT_NEAR(outcome.seconds, 0.05 + 4 * (route_seconds + 1e6 / bytes_per_second), 1e-4);
  }
  EXPECT_EQ(Bare(run).outcome("nodes=2 owners=blocks").amounts.messages, 1);
}

TEST(TaskGraph, ACholeskySendsWhatTheBuiltInOneDoes) {
  const Bare bare(made_up_cholesky(12, 64L * 64 * 8));
  for (const std::string settings :
       {"runtime=starpu nodes=6", "runtime=mpi nodes=4", "runtime=mpp nodes=8"}) {
    const model::Amounts theirs =
        bare.outcome(settings + " workload=cholesky tiles=12 tile_size=64").amounts;
    const model::Amounts ours = bare.outcome(settings).amounts;
    EXPECT_EQ(ours.tasks, theirs.tasks) << settings;
    EXPECT_EQ(ours.messages, theirs.messages) << settings;
    EXPECT_EQ(ours.message_bytes, theirs.message_bytes) << settings;
  }
}

TEST(TaskGraph, BlocksKeepAStencilsNeighboursTogether) {
  const Bare bare(made_up_stencil(8, 3, 1000));
  // Each of 4 blocks reads 4 edges of 4 tiles. Dealt cyclically, each tile goes to 2 other nodes.
  EXPECT_EQ(bare.outcome("nodes=4 owners=blocks").amounts.messages, 3 * 4 * 16);
  EXPECT_EQ(bare.outcome("nodes=4 owners=cyclic").amounts.messages, 3 * 64 * 2);
}

TEST(TaskGraph, TasksThatCommuteGoOneAtATimeInAnyOrder) {
  for (const auto& [mode, seconds] : {std::pair("RW", 6), {"RWC", 4}}) {
    MadeUpRun run;
    run.add("slow", 3, {{1, "W"}});
    run.add("add", 1, {{0, mode}, {1, "R"}});
    run.add("add", 1, {{0, mode}});
    run.add("add", 1, {{0, mode}});
    EXPECT_NEAR(Bare(run).seconds("workers_per_node=4"), seconds, 1e-3) << mode;
  }
  MadeUpRun run;
  for (long task = 0; task < 4; ++task) run.add("add", 1, {{0, "RWC"}});
  EXPECT_NEAR(Bare(run).seconds("workers_per_node=4"), 4, 1e-3);
}

TEST(TaskGraph, AReductionRunsAtOnceAndThenCombines) {
  MadeUpRun run;
  for (long task = 1; task <= 8; ++task) run.add("dot", 1, {{0, "X"}, {task, "R"}});
  run.add("redux_task_between_replicates", 0.1, {{0, "RWC"}, {99, "R"}});
  run.add("use", 1, {{0, "R"}});
  const Bare bare(run);
  EXPECT_NEAR(bare.seconds("workers_per_node=1"), 8 + 0.1 + 1, 1e-3);
  EXPECT_NEAR(bare.seconds("workers_per_node=4"), 2 + 0.2 + 0.1 + 1, 1e-3);
  // Each other node sends one part, however many tasks it had.
  EXPECT_EQ(bare.outcome("nodes=4").amounts.messages, 3);
}

TEST(TaskGraph, PrioritiesCountUnderASchedulerThatTakesThem) {
  MadeUpRun run;
  for (long task = 0; task < 4; ++task) run.add("filler", 1, {{task, "W"}});
  for (long task = 0; task < 4; ++task) run.add("chain", 1, {{9, "RW"}}, "Priority: 5\n");
  EXPECT_NEAR(Bare(run).seconds("workers_per_node=2 scheduler=prio"), 4, 1e-3);
  EXPECT_NEAR(Bare(run).seconds("workers_per_node=2 scheduler=eager"), 6, 1e-3);
}

TEST(TaskGraph, TheProgramsOwnCodeWaitsAndTakesNoWorker) {
  MadeUpRun run;
  for (long task = 0; task < 8; ++task) run.add("work", 1, {{task, "W"}});
  tasks::Trace trace = trace_of(run);
  trace.entries.insert(
      trace.entries.begin() + 4,
      {.kind = tasks::Entry::host, .waits_for = tasks::Entry::all_tasks, .seconds = 3});
  for (long task = 5; task < 9; ++task) trace.entries[task].after = {4};
  for (const std::string runtime : {"runtime=starpu", "runtime=mpi", "runtime=mpp"})
    EXPECT_NEAR(Bare(trace).seconds(runtime + " nodes=2 workers_per_node=4"), 5, 1e-3) << runtime;
  // It now waits for nothing, so one worker goes on beside it.
  trace.entries[4].waits_for = tasks::Entry::nothing;
  EXPECT_NEAR(Bare(trace).seconds("nodes=1"), 8, 1e-3);
}

TEST(TaskGraph, GpusTakeMeasuredTimesOrElseThoseOfTheirPeak) {
  const platforms::Node node = flat().nodes().front();
  MadeUpRun run{.bytes = 0};
  for (long task = 0; task < 4; ++task) run.add("gemm", 100, {{task, "RW"}});
  EXPECT_NEAR(Bare(run).seconds("device=gpu workers_per_node=2"),
              200 * node.core_flops_per_second / node.gpu_fp64_flops_per_second, 1e-3);
  for (long task = 4; task < 6; ++task) run.add("gemm", 3, {{task, "RW"}}, "MemoryNode: 1\n");
  EXPECT_NEAR(Bare(run).seconds("workers_per_node=2 cpu_workers=0"), 9, 1e-3);
  EXPECT_NEAR(Bare(run).seconds("device=cpu workers_per_node=2"), 300, 1e-3);
  run.add("fft", 1, {{6, "RW"}}, "MemoryNode: 1\n");
  EXPECT_TRUE(contains(refusal([&] { Bare(run).seconds("device=cpu"); }), "fft ran only on GPUs"));
}

TEST(TaskGraph, ExplainGivesThePathByCodeletAndTheWorkersThatItCanUse) {
  MadeUpRun run;
  run.add("fork", 2, {{0, "W"}});
  for (long task = 1; task <= 4; ++task) run.add("leaf", static_cast<double>(task), {{0, "R"}});
  const Bare bare(run);
  const questions::Explanation found =
      bare.session().explain(bare.question("workers_per_node=4")).front();
  const std::vector<model::KernelTime>& kernels = found.prediction.outcome.kernels;
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_EQ(kernels[0].name, "leaf");
  EXPECT_EQ(kernels[0].calls, 4);
  EXPECT_NEAR(kernels[0].seconds, 10, 1e-4);
  EXPECT_NEAR(kernels[0].critical_seconds, 4, 1e-4);
  EXPECT_NEAR(kernels[1].critical_seconds, 2, 1e-4);
  EXPECT_EQ(found.parallelism.value().widest, 4);
  EXPECT_NEAR(found.parallelism.value().average, 2, 1e-6);
}

TEST(TaskGraph, AdviceFindsTheRuntimeThatLooksAhead) {
  // Two chains whose long tasks alternate. Ranks that work step by step wait for each of them.
  MadeUpRun run;
  for (long task = 0; task < 16; ++task)
    run.add("work", (task + task / 2) % 2 == 0 ? 1 : 0.1, {{task % 2, "RW"}});
  const Bare bare(run);
  EXPECT_NEAR(bare.seconds("runtime=mpi workers_per_node=2"), 8, 1e-3);
  const questions::Consultation found =
      bare.session().advise({bare.question("runtime=mpi workers_per_node=2")}, {});
  const calibrate::Candidate& fastest = *found.advice.at(0).at(0).choice;
  EXPECT_NE(fastest.run.runtime, scenarios::Runtime::mpi);
  EXPECT_NEAR(fastest.prediction->outcome.seconds, 4.4, 1e-3);
}

TEST(TaskGraph, ManyCodeletsAreAddedUp) {
  MadeUpRun run;
  for (long task = 0; task < 300; ++task) run.add(fmt::format("kind_{}", task), 1, {{task, "W"}});
  const model::Outcome outcome = Bare(run).outcome("runtime=mpi");
  EXPECT_NEAR(outcome.seconds, 300, 1e-2);
  EXPECT_EQ(outcome.kernels.back().calls, 300 - std::ssize(outcome.kernels) + 1);
}

/// A random graph, and its longest chain by comparing every pair of its tasks.
std::pair<MadeUpRun, double> random_graph(std::mt19937& random) {
  MadeUpRun run{.bytes = 8};
  std::vector<std::pair<std::vector<MadeUpRun::Use>, double>> ended;
  double span_seconds = 0;
  for (long task = 0; task < 40; ++task) {
    std::vector<MadeUpRun::Use> uses(1 + random() % 3);
    for (MadeUpRun::Use& use : uses)
      use = {static_cast<long>(random() % 12), std::array{"R", "R", "W", "RW"}.at(random() % 4)};
    double start_seconds = 0;
    for (const auto& [others, end_seconds] : ended) {
      for (const MadeUpRun::Use& other : others) {
        for (const MadeUpRun::Use& use : uses) {
          if (use.handle == other.handle && std::string(use.mode) + other.mode != "RR")
            start_seconds = std::max(start_seconds, end_seconds);
        }
      }
    }
    const auto seconds = static_cast<double>(1 + random() % 9);
    run.add("work", seconds, uses);
    span_seconds = std::max(span_seconds, ended.emplace_back(uses, start_seconds + seconds).second);
  }
  return {run, span_seconds};
}

TEST(TaskGraph, RandomGraphsKeepToGrahamsBounds) {
  std::mt19937 random(27);
  for (long trial = 0; trial < 20; ++trial) {
    const auto [run, span_seconds] = random_graph(random);
    const tasks::Graph graph(trace_of(run));
    EXPECT_NEAR(graph.span_seconds, span_seconds, 1e-6);
    const Bare bare(run);
    const double seconds = bare.seconds("workers_per_node=3");
    EXPECT_GE(seconds + 1e-3, std::max(span_seconds, graph.task_seconds / 3));
    EXPECT_LE(seconds, graph.task_seconds / 3 + span_seconds * 2 / 3 + 1e-3);
    for (const std::string runtime : {"runtime=starpu", "runtime=mpi", "runtime=mpp"}) {
      const model::Outcome outcome = bare.outcome(runtime + " nodes=3 workers_per_node=2");
      EXPECT_NEAR(outcome.kernels.at(0).seconds, graph.task_seconds, 1e-3) << runtime;
      EXPECT_GE(outcome.seconds, graph.task_seconds / 6);
    }
  }
}

}  // namespace
}  // namespace orrery::testing
