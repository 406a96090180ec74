#include "scenarios/tasks/graph.hpp"
#include "scenarios/tasks/readers.hpp"
#include "tests/record/recorded.hpp"

namespace orrery::testing {
namespace {

/// The parameter names a StarPU: the system's, or that of ORRERY_STARPU_PREFIX.
class RecordedTasks : public Recorded, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(path_)) GTEST_SKIP() << "this StarPU is not installed";
  }

  /// One process measures the bus first, since several would write the same files.
  Words launch(const Words& program, long ranks = 1) const {
    const Words settings{"env", "STARPU_NCPU=2", "STARPU_NOPENCL=0", "STARPU_WORKERS_NOBIND=1",
                         "STARPU_HOME=" + folder_.path().string()};
    if (ranks == 1) return settings + program;
    EXPECT_EQ(run_process({.arguments = settings + Words{path_}}).exit_code, 0);
    return settings + Words{"STARPU_NCPU=1"} + launcher(ranks) + program;
  }

  tasks::Trace trace_of(const std::string& what, long ranks = 1) {
    const ProcessResult result = run_recorded(launch({path_, what}, ranks));
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    return tasks::read_trace(out_).value();
  }

  /// With a second for each task and none for all else, its span counts its longest chain.
  static tasks::Graph in_steps(tasks::Trace trace) {
    for (tasks::Entry& entry : trace.entries) {
      const bool counts =
          entry.codelet != tasks::absent && !trace.codelets[entry.codelet].starts_with("redux");
      entry.seconds = counts ? 1 : 0;
    }
    return tasks::Graph(std::move(trace));
  }

  nlohmann::json answer(const std::string& command) const {
    const std::string platform = folder_ / "flat.xml";
    EXPECT_EQ(run_orrery({"platform", "new", "--nodes", "4", "--out", platform}).exit_code, 0);
    return json_of({command, "--recording", out_, "--platform", platform});
  }

  const std::string path_ = build_dir() / ("tests/tasks/starpu_program_" + GetParam());
};

TEST_P(RecordedTasks, HaveTheirDataModesAndPriorities) {
  using tasks::Operand;
  const tasks::Trace trace = trace_of("modes");
  std::map<std::string, std::vector<std::pair<long, Operand::Use>>> uses;
  for (const tasks::Entry& entry : trace.entries) {
    if (entry.codelet == tasks::absent) continue;
    const std::string& name = trace.codelets[entry.codelet];
    uses[name].clear();
    for (const Operand& each : entry.operands)
      uses[name].emplace_back(trace.data[each.datum].bytes, each.use);
    EXPECT_EQ(entry.priority, name == "add" ? 1 : 0) << name;
  }
  using Uses = decltype(uses)::mapped_type;
  EXPECT_EQ(uses["fill"], (Uses{{8, Operand::write}}));
  EXPECT_EQ(uses["add"], (Uses{{100, Operand::commute}, {200, Operand::read}}));
  EXPECT_EQ(uses["dot"], (Uses{{8, Operand::reduce}, {100, Operand::read}}));
  EXPECT_EQ(uses["any"], (Uses{{200, Operand::read}, {8, Operand::update}}));
  EXPECT_EQ(trace.data.at(0).coordinates, (std::vector{3L, 4L}));
  EXPECT_EQ(trace.cores, 2);
  const tasks::Graph graph = in_steps(trace);
  EXPECT_EQ(graph.tasks, 10);
  EXPECT_EQ(graph.span_seconds, 1 + 2 + 1 + 1);
  EXPECT_EQ(graph.width, 4);
  EXPECT_TRUE(contains(refusal([&] { recording::read_recording(out_); }), "is a task graph"));
}

TEST_P(RecordedTasks, FollowTagsCallbacksAndEveryKindOfWait) {
  const tasks::Graph graph = in_steps(trace_of("chain"));
  EXPECT_EQ(graph.tasks, 10);
  EXPECT_EQ(graph.span_seconds, 10);
}

TEST_P(RecordedTasks, OfPartsFollowThoseOfTheWhole) {
  for (const char* what : {"parts", "planned-parts"}) {
    const tasks::Graph graph = in_steps(trace_of(what));
    EXPECT_EQ(graph.tasks, 6) << what;
    EXPECT_EQ(graph.span_seconds, 3) << what;
    EXPECT_EQ(graph.width, 4) << what;
  }
}

TEST_P(RecordedTasks, OfRanksKeepTheirMessagesAndTheirComputing) {
  const tasks::Trace trace = trace_of("ring", 3);
  EXPECT_EQ(std::ranges::count(trace.entries, tasks::Entry::receive, &tasks::Entry::kind), 15);
  EXPECT_EQ(in_steps(trace).span_seconds, 5);
  const nlohmann::json row = answer("predict")[0];
  EXPECT_EQ(row["nodes"], 3);
  EXPECT_EQ(row["recorded_tasks"], 15);
  // The program spins for these times on its threads' own clocks.
  EXPECT_GE(row["predicted_seconds"], 0.99 * (5 * 0.02 + 0.03));
}

TEST_P(RecordedTasks, GiveWayToTheCallsOfRanksThatUseMpiThemselves) {
  EXPECT_EQ(record(launch({path_, "beside-mpi"}, 2)).rank_count(), 2);
  EXPECT_FALSE(tasks::read_trace(out_).has_value());
}

TEST_P(RecordedTasks, ThatAreIncompleteAreRefusedAndTheProgramRunsOn) {
  ProcessResult result = run_recorded(launch({path_, "regenerate"}));
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_TRUE(contains(result.errors, "were not recorded, since a task regenerates itself"));
  result = run_recorded(launch({path_, "killed"}));
  EXPECT_NE(result.exit_code, 0);
  EXPECT_TRUE(contains(result.errors, "its program was killed"));
}

INSTANTIATE_TEST_SUITE_P(Starpu, RecordedTasks, ::testing::Values("system", "prefix"),
                         [](const auto& each) { return each.param; });

class ReportedTasks : public RecordedTasks {};

TEST_P(ReportedTasks, KeepTheirComputing) {
  SKIP_WITHOUT_SHARED_DATA();
  const std::string ring = folder_ / "ring";
  const ProcessResult built = run_process(
      {.arguments = {
           "sh", "-c", "mpicc -O2 \"$0\" -o \"$1\" $(pkg-config --cflags --libs starpumpi-1.3)",
           shared_dir() / "samples/faults/recordings/starpu-computing-is-lost/ring.c", ring}});
  if (built.exit_code != 0) GTEST_SKIP() << "the sample needs StarPU 1.3";
  ASSERT_EQ(run_recorded(launch({ring}, 4)).exit_code, 0);
  std::map<std::string, double> seconds;
  for (const nlohmann::json& row : answer("explain")) {
    if (row["kind"] == "kernel" || row["kind"] == "total")
      seconds[row["kind"]] = row["predicted_seconds"];
  }
  EXPECT_GE(seconds["total"], 0.5);
  EXPECT_GE(seconds["kernel"], 0.95 * seconds["total"]);
}

INSTANTIATE_TEST_SUITE_P(Starpu, ReportedTasks, ::testing::Values("system"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace orrery::testing
