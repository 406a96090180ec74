#include <regex>

#include "scenarios/tasks/graph.hpp"
#include "scenarios/tasks/readers.hpp"
#include "support/text.hpp"
#include "tests/record/recorded.hpp"
#include "tests/tasks/made_up.hpp"

namespace orrery::testing {
namespace {

std::string seed_text(const std::string& name) {
  return read_file(source_dir() / "tests/fuzz/seeds/tasks" / name, 1 << 20);
}

tasks::Graph graph_in(const std::string& text) {
  return tasks::Graph(tasks::parse_starpu_files({{"tasks.rec", text}}));
}

std::string with(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

TEST(StarpuFiles, GiveTasksDependenciesAndWaits) {
  const std::string text = seed_text("one-rank");
  for (const std::string& form : {text, "\xEF\xBB\xBF# saved\n" + with(text, "\n", " \r\n")}) {
    const tasks::Graph graph = graph_in(form);
    EXPECT_EQ(graph.tasks, 4);
    EXPECT_EQ(graph.trace.cores, 2);
    EXPECT_NEAR(graph.task_seconds, 0.040, 1e-9);
    EXPECT_NEAR(graph.host_seconds, 0.005, 1e-9);
    // The third task follows the first through an empty one, and the last follows the pause.
    EXPECT_NEAR(graph.span_seconds, 0.035, 1e-9);
    EXPECT_NEAR(graph.trace.measured_seconds, 0.036, 1e-9);
  }
}

TEST(StarpuFiles, JoinRanksByTheirMessages) {
  const std::vector<std::string> parts = split(seed_text("two-ranks"), '@');
  const TemporaryFolder folder;
  const Words predict{"predict", "--platform", "laptop", "--recording",
                      folder.write("tasks.rec", parts[0])};
  EXPECT_TRUE(contains(run_orrery(predict).errors, "comms.rec"));
  folder.write("data.rec", parts[1]);
  folder.write("comms.rec", parts[2]);
  const tasks::Graph graph(tasks::read_trace(folder.path()).value());
  EXPECT_EQ(graph.trace.ranks, 2);
  // The sender overwrites its datum while the other rank reads the first value.
  EXPECT_NEAR(graph.span_seconds, 0.030, 1e-9);
  EXPECT_EQ(json_of(predict)[0]["nodes"], 2);
}

TEST(StarpuFiles, ThatAreDamagedAreRefusedAtTheirLine) {
  const std::string text = seed_text("one-rank");
  const auto refused = [](const std::string& damaged) {
    return refusal([&] { graph_in(damaged); });
  };
  EXPECT_TRUE(contains(refused(""), "has no task that ran"));
  EXPECT_TRUE(contains(refused("name,seconds\n"), "tasks.rec:1: this line is not of the form"));
  EXPECT_TRUE(
      contains(refused(text.substr(0, text.find("EndTime"))), ":1: this record has no EndTime"));
  EXPECT_TRUE(contains(refused(with(text, "\n\n", "\n")), "put a blank line between records"));
  EXPECT_TRUE(contains(refused(with(text, "EndTime: 12", "EndTime: nan")), "EndTime is 'nan"));
  EXPECT_TRUE(contains(refused(with(text, "EndTime: 12", "EndTime: 1")), "ends before it starts"));
  EXPECT_TRUE(contains(refused(with(text, "Modes: W", "Modes: Q")), "'Q' is no access mode"));
  EXPECT_TRUE(contains(refused(with(text, "Modes: W", "Modes: W R")), "1 Handles and 2 Modes"));
  EXPECT_TRUE(contains(refused(text + '\n' + text), "JobId 1 is used twice"));
  EXPECT_TRUE(
      contains(refused(with(text, "JobId: 1\n", "JobId: 1\nDependsOn: 4\n")), "in a circle"));
}

TEST(TasksFiles, ThatAreCutOrMixedUpAreRefused) {
  const std::vector<std::string> ranks = split(seed_text("recorded"), '@');
  const auto graph_of = [](const std::vector<std::string>& texts) {
    std::vector<tasks::RecFile> files;
    for (const std::string& text : texts) files.push_back({"a.tasks", text});
    return tasks::Graph(tasks::parse_recorded("run", "1", files));
  };
  EXPECT_NEAR(graph_of(ranks).span_seconds, 0.5 + 0.25 + 0.125, 1e-9);
  const auto refused = [&](const std::string& first) {
    return refusal([&] { graph_of({first, ranks[1]}); });
  };
  for (std::size_t length = 0; length < ranks[0].rfind("End"); ++length)
    EXPECT_TRUE(contains(refused(ranks[0].substr(0, length)), "a.tasks"));
  EXPECT_TRUE(contains(refused(ranks[1]), "two processes submitted tasks as rank 1"));
  EXPECT_TRUE(contains(refused(with(ranks[0], "Run: 1", "Run: 2")), "of another recording"));
  EXPECT_TRUE(contains(refused(with(ranks[0], "Format: 1", "Format: 2")), "format"));
  EXPECT_TRUE(contains(refused(with(ranks[0], "Tag: 7", "Tag: 8")), "receives data with tag 7"));
  EXPECT_TRUE(contains(refusal([&] { graph_of({ranks[0]}); }), "no tasks file of rank 1"));
}

TEST(TaskGraphCommands, TimesOnAGpuNeedThatGpuAndScaleFromIt) {
  MadeUpRun run{.bytes = 0};
  run.add("gemm", 100, {{0, "RW"}}, "MemoryNode: 1\n");
  const TemporaryFolder folder;
  const Words question{"predict", "--platform", "mi210", "--recording",
                       folder.write("tasks.rec", run.tasks)};
  EXPECT_TRUE(contains(run_orrery(question).errors, "does not say on which GPU"));
  const auto row = [&](const char* gpu) {
    return json_of(question + Words{"--recorded-gpu", gpu})[0];
  };
  EXPECT_NEAR(row("same")["predicted_seconds"], 100, 0.5);
  EXPECT_NEAR(row("mi210")["predicted_seconds"], 100, 0.5);
  // The H100's double precision is 1.5 times the MI210's, and its single precision 2.96 times.
  EXPECT_NEAR(row("h100")["predicted_seconds"], 100 * std::sqrt(34 / 22.6 * 67 / 22.6), 1);
  EXPECT_GT(row("h100")["high_seconds"], 100 * 67 / 22.6);
}

TEST(TaskGraphCommands, AllTakeOneAndKeepItsNamesAsText) {
  MadeUpRun run = made_up_cholesky(4, 1000);
  run.add("<script>,\"x\xff", 1, {{0, "RW"}});
  const TemporaryFolder folder;
  const Words question{"--platform", "frontier", "--recording",
                       folder.write("tasks.rec", run.tasks)};
  for (const Words& command :
       {Words{"predict", "--set", "device=gpu", "--set", "nodes=1,2"}, Words{"explain"},
        Words{"advise", "--set", "nodes=1,2"}, Words{"compare", "--set", "speed=1x,2x"}})
    EXPECT_EQ(json_of(command + question).empty(), false);
  const Words report{"report", "--set", "nodes=1,2,4", "--out", folder / "report.html"};
  ASSERT_EQ(run_orrery(report + question).exit_code, 0);
  const std::string page = read_file(folder / "report.html", 1 << 24);
  EXPECT_TRUE(contains(page, "&lt;script&gt;,"));
  EXPECT_TRUE(contains(page, "the graph can use at most"));
  for (const auto& [wrong, cause] : {std::pair(Words{"--set", "steps=2"}, "runs once"),
                                     {Words{"--recorded-gpu", "h100"}, "leave --recorded-gpu out"},
                                     {Words{"--engine", "emulate"}, "no program to emulate"}}) {
    const ProcessResult result = run_orrery(Words{"predict"} + question + wrong);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, cause));
  }
}

}  // namespace
}  // namespace orrery::testing
