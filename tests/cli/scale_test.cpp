// `scale`, the model that it saves, and the one meaning of efficiency. Predicted times are checked
// only against what any sound model gives.

#include <algorithm>

#include <fmt/format.h>

#include "api/orrery/orrery.hpp"
#include "tests/cli/answers.hpp"

namespace orrery::testing {
namespace {

using nlohmann::json;

class Scale : public ::testing::Test {
 protected:
  /// Amdahl's law with 4% of serial work.
  const std::string amdahl_ = "nodes,seconds\n1,1000\n2,520\n4,280\n8,160\n16,100\n";

  std::string command(const std::string& table, const std::string& options) const {
    return std::string(trimmed(fmt::format("scale {} --save-model {} {}",
                                           folder_.write("timings.csv", table), model_, options)));
  }

  json rows_of(const std::string& table, const std::string& options = "") const {
    return answer_to(command(table, options));
  }

  /// What a command prints, on one line.
  static std::string printed_by(const std::string& words) {
    ProcessResult result = run_orrery(split(words, ' '));
    EXPECT_EQ(result.exit_code, 0) << result.errors;
    std::ranges::replace(result.output, '\n', ' ');
    return result.output;
  }

  static std::string refusal_of(const std::string& words) {
    const ProcessResult result = run_orrery(split(words, ' '));
    EXPECT_EQ(result.exit_code, 2) << words;
    return result.errors;
  }

  static std::vector<double> column_of(const json& rows, const std::string& name) {
    std::vector<double> values;
    for (const json& row : rows) values.push_back(row.at(name));
    return values;
  }

  TemporaryFolder folder_;
  const std::string model_ = folder_ / "model.json";
};

TEST_F(Scale, HasARowForEachMeasuredAndEachAskedNodeCount) {
  const json rows = rows_of(amdahl_ + "4,270\n4,400\n", "--nodes 65536,3,16 --planned-runs 7");
  ASSERT_EQ(column_of(rows, "nodes"), (std::vector<double>{1, 2, 3, 4, 8, 16, 65536}));
  for (const json& row : rows) {
    const double nodes = row["nodes"];
    const bool is_measured = nodes != 3 && nodes <= 16;
    EXPECT_EQ(row["origin"], is_measured ? "measured" : "predicted");
    EXPECT_EQ(row["measured_seconds"], is_measured ? json(40 + 960 / nodes) : json());
    const double seconds = row[is_measured ? "measured_seconds" : "predicted_seconds"];
    const double first = rows[0][is_measured ? "measured_seconds" : "predicted_seconds"];
    EXPECT_NEAR(row["speedup"], first / seconds, 1e-9 * nodes);
    EXPECT_NEAR(row["efficiency"], first / seconds / nodes, 1e-9);
    EXPECT_NEAR(row["node_hours"], seconds * nodes / 3600, 1e-9);
    EXPECT_LT(row["low_seconds"], row["predicted_seconds"]);
    EXPECT_LT(row["predicted_seconds"], row["high_seconds"]);
    EXPECT_NEAR(row["planned_node_hours_high"],
                7 * nodes * row["high_seconds"].get<double>() / 3600, 1e-6);
  }
  EXPECT_NEAR(rows[2]["predicted_seconds"], 360, 70);
}

TEST_F(Scale, SaysHowWellTheSmallerRunsForetoldTheLargest) {
  const json smaller = rows_of(amdahl_.substr(0, amdahl_.rfind("16,")), "--nodes 16");
  const std::string words = printed_by(command(amdahl_, ""));
  const double foretold = std::stod(words.substr(words.find("the model predicts ") + 19));
  EXPECT_NEAR(foretold / smaller.back()["predicted_seconds"].get<double>(), 1, 0.006);
  for (const char* part : {"on 16 nodes, where 100 s was measured", "below 70%", "Measure "})
    EXPECT_TRUE(contains(words, part));
  EXPECT_FALSE(contains(words, "--weak"));
}

TEST_F(Scale, TakesTwoNodeCountsAndEmptyCells) {
  const std::string two = "nodes,ranks_per_node,device,seconds\n2,,gpu,10\n4,,gpu,5.5\n";
  EXPECT_EQ(column_of(rows_of(two), "nodes"), (std::vector<double>{2, 4, 8, 16, 32}));
  EXPECT_TRUE(contains(printed_by(command(two, "")), "untested"));
}

TEST_F(Scale, AsksWhetherFlatTimesAreWeakScaling) {
  const std::string flat = "nodes,seconds\n1,10\n2,10.2\n4,10.4\n";
  EXPECT_TRUE(contains(printed_by(command(flat, "")), "give --weak"));
  const json rows = rows_of(flat, "--weak --nodes 8");
  EXPECT_NEAR(rows[2]["efficiency"], 10 / 10.4, 1e-9);
  EXPECT_NEAR(rows[3]["predicted_seconds"], 11, 2);
  EXPECT_TRUE(contains(printed_by(command(amdahl_, "--weak")), "leave --weak out"));
}

TEST_F(Scale, FollowsASizeThatGrowsWithTheNodes) {
  for (const auto& [sizes, next] : {std::pair{"1,1000,10\n8,8000,11\n27,27000,12\n", 64000},
                                    {"1,100,10\n8,200,11\n27,300,12\n", 400}}) {
    const json rows = rows_of(std::string("nodes,size,seconds\n") + sizes, "--nodes 64");
    ASSERT_EQ(rows.size(), 4U);
    EXPECT_NEAR(rows[2]["efficiency"], 10.0 / 12, 1e-9);
    EXPECT_EQ(rows[3]["size"], next);
    EXPECT_NEAR(rows[3]["predicted_seconds"], 13, 3);
    const std::string asking = "predict --model " + model_ + " --set nodes=216";
    EXPECT_TRUE(contains(refusal_of(asking), "several values of size"));
    EXPECT_TRUE(contains(refusal_of(fmt::format("{} --set size={}", asking, next)),
                         "no size was timed on two node counts"));
    printed_by("report --model " + model_ + " --out " + folder_ / "report.html");
  }
}

TEST_F(Scale, KeepsSeveralSizesAndStepsApart) {
  // A step takes size^2 / 1000 seconds on one node, and scales ideally.
  const json rows = rows_of(
      "nodes,size,steps,seconds\n1,100,10,100\n2,100,40,200\n4,100,10,25\n2,300,10,450\n"
      "4,300,10,225\n",
      "--nodes 8");
  EXPECT_EQ(column_of(rows, "size"), (std::vector<double>{100, 100, 100, 100, 300, 300, 300}));
  for (const json& row : rows) EXPECT_NEAR(row["efficiency"], 1, row["nodes"] == 8 ? 0.25 : 1e-9);
  const json between =
      answer_to("predict --model " + model_ + " --set nodes=4 --set size=200 --set steps=100");
  EXPECT_NEAR(between[0]["predicted_seconds"], 1000, 200);
}

TEST_F(Scale, CountsTheRanksOfAPartlyFilledNode) {
  const json rows =
      rows_of("nodes,ranks_per_node,seconds\n1,1,640\n1,32,20\n2,32,12.5\n", "--nodes 4");
  EXPECT_NEAR(rows[2]["efficiency"], 0.8, 1e-9);
  EXPECT_EQ(rows[3]["ranks_per_node"], 32);
}

TEST_F(Scale, RefusesTimingsThatDoNotShowOneProgramScale) {
  for (const auto& [table, part] :
       {std::pair{"nodes,seconds\n4,10\n4,11\n", "another node count"},
        {"nodes,device,seconds\n1,cpu,10\n2,gpu,1\n", "timings.csv:3: this row has device=gpu"},
        {"nodes,ranks_per_node,seconds\n1,,10\n2,64,5\n", "timings.csv:2: this row has one rank"},
        {"nodes,ranks,time\n1,128,100\n2,64,52\n", "give each rank's threads"},
        {"nodes,atoms per node,time\n1,900,10\n2,900,11\n", "give --weak"},
        {"nodes,atoms,katom-step/s\n1,900,10\n2,1800,19\n",
         "already allows for the problem's size"},
        {"workload,bodies,nodes,seconds\nnbody,64,1,2\nnbody,64,2,1\n", "use orrery fit"}})
    EXPECT_TRUE(contains(refusal_of(command(table, "")), part));
  EXPECT_TRUE(
      contains(refusal_of(command("nodes,samples/s\n1,10\n2,19\n", "--weak")), "leave --weak out"));
  const std::string with_steps = folder_.write("more.csv", "nodes,steps,seconds\n32,500,70\n");
  EXPECT_TRUE(contains(refusal_of(command(amdahl_, with_steps)), "more.csv gives the steps"));
  EXPECT_TRUE(contains(refusal_of(command(amdahl_, "--kind stensil")), "stencil"));
  EXPECT_TRUE(contains(refusal_of(command(amdahl_, "--nodes 8,0")), "--nodes"));
  EXPECT_FALSE(std::filesystem::exists(model_));
}

TEST_F(Scale, ItsModelServesTheOtherCommands) {
  const json rows = rows_of("nodes,ranks_per_node,program,seconds\n1,8,a,100\n2,8,a,52\n4,8,a,28\n",
                            "--nodes 32 --kind lattice");
  const json& seconds = rows.back()["predicted_seconds"];
  const std::string question = " --model " + model_ + " --set nodes=32";
  EXPECT_EQ(answer_to("predict" + question)[0]["predicted_seconds"], seconds);
  EXPECT_EQ(answer_to("compare" + question + ",64")[0]["predicted_seconds"], seconds);
  EXPECT_EQ(Predictor::load(model_).predict({{"nodes", "32"}}).seconds, seconds);
  for (const json& row : answer_to("explain" + question))
    EXPECT_TRUE(row["kind"] != "doubling" || row["name"] == "nodes") << row;
  EXPECT_FALSE(
      answer_to("plan --max-nodes 16 --budget 9 --out " + folder_ / "next.csv" + question).empty());
  EXPECT_TRUE(contains(read_file(model_, 1 << 20), "lattice"));
}

TEST_F(Scale, ItsModelAnswersForTheStepsAndRanksOfTheLargestRun) {
  const json rows =
      rows_of("nodes,ranks,steps,time\n1,4,10,20\n1,8,10,10\n2,16,100,52\n", "--nodes 8");
  EXPECT_EQ(answer_to("predict --model " + model_ + " --set nodes=8")[0]["predicted_seconds"],
            rows.back()["predicted_seconds"]);
}

TEST_F(Scale, ItsModelSaysWhatTheTimeOfARateIsFor) {
  const std::string words = printed_by(command("nodes,ns/day\n1,10\n2,19\n", "--format markdown"));
  EXPECT_TRUE(contains(words, "for one ns"));
  EXPECT_TRUE(contains(run_orrery({"advise", "--model", model_, "--set", "nodes=4,8"}).errors,
                       "for one ns"));
  const std::string file = folder_ / "table.md";
  printed_by("report --model " + model_ + " --out " + file);
  EXPECT_TRUE(contains(read_file(file, 1 << 20), "for one ns"));
}

TEST_F(Scale, ItsModelRefusesWhatTimingsSayNothingAbout) {
  rows_of(amdahl_);
  const std::string question = " --model " + model_ + " --set nodes=32 ";
  const auto expect_refused = [](const std::string& words) {
    const std::string message = refusal_of(words);
    EXPECT_TRUE(contains(message, "timings alone")) << words;
    EXPECT_TRUE(contains(message, "application file")) << words;
  };
  for (const char* what_if :
       {"--platform frontier", "--set bandwidth=100Gbps", "--set runtime=starpu", "--set size=2",
        "--set device=gpu", "--set ranks_per_node=2", "--engine emulate",
        "--set workload=nbody --set bodies=64"})
    expect_refused("predict" + question + what_if);
  for (const char* words : {"explain", "advise", "compare"})
    expect_refused(words + question + "--set latency=2x");
  expect_refused("advise" + question + "--minimise energy");
  expect_refused("predict --model " + model_ + " --recording " +
                 (source_dir() / "tests/stored/f08acc4/two-ranks").string());
  EXPECT_THROW(Predictor::load(model_).with("bandwidth", "2x").predict({{"nodes", "32"}}),
               std::invalid_argument);
}

TEST_F(Scale, WritesTheTableForARequestWithMeasuredAndPredictedRowsApart) {
  const std::string table = "nodes,program,seconds\n1,a_b&c|d,7200\n2,a_b&c|d,4000\n";
  const std::string markdown =
      printed_by(command(table, "--nodes 4 --planned-runs 3 --format markdown"));
  const std::size_t predicted = markdown.find("**Predicted runs of a\\_b\\&c\\|d.**");
  ASSERT_NE(predicted, std::string::npos) << markdown;
  EXPECT_LT(markdown.find("| 2 | 4,000 | 1.8 | 90% | 2.22 |"), predicted);
  EXPECT_GT(markdown.find("| 4 | "), predicted);
  EXPECT_TRUE(contains(markdown, "3 planned runs"));

  const std::string file = folder_ / "table.tex";
  printed_by("report --model " + model_ + " --set program=a_b&c|d --set nodes=1,4 --out " + file);
  const std::string latex = read_file(file, 1 << 20);
  EXPECT_LT(latex.find("2 & 4,000 & 1.8 & 90\\% & 2.22 \\\\"), latex.find("Predicted runs"));
  EXPECT_TRUE(contains(latex, "\\caption{Predicted runs of a\\_b\\&c\\textbar{}d."));
}

class OneMeaning : public Scale {
 protected:
  /// Checks `advise` and `report` against the efficiencies of `predict`, and returns the stop.
  json agreed_stop(const std::string& question) const {
    const json rows = answer_to("predict " + question);
    std::size_t stop = 0;
    while (stop + 1 < rows.size() && rows[stop + 1]["efficiency"] >= 0.7) ++stop;
    const json advice = answer_to("advise " + question).back();
    EXPECT_EQ(advice["question"], "scaling_stops");
    EXPECT_EQ(advice["nodes"], rows[stop]["nodes"]);
    EXPECT_EQ(advice["efficiency"], rows[stop]["efficiency"]);
    EXPECT_TRUE(contains(advice["remark"], "below 70%"));
    const std::string words = printed_by("report " + question + " --out " + folder_ / "r.html");
    for (const std::string& part :
         {fmt::format("On {} node", advice["nodes"].get<long>()), std::string("below 70%"),
          fmt::format(" {:.0f}% ", 100 * advice["efficiency"].get<double>())})
      EXPECT_TRUE(contains(words, part));
    return rows[stop];
  }
};

TEST_F(OneMeaning, GhostCellsAreALossInEveryCommand) {
  const std::string file =
      folder_.write("app.toml",
                    "name = 'app'\naxes = 3\n[[phase]]\nname = 'update'\nseconds_per_unit = 1e-6\n"
                    "work = '(64 / px + 4) * (64 / py + 4) * (64 / pz + 4)'\n");
  const std::string question = "--application " + file + " --platform frontier --set nodes=1,8,512";
  const json rows = answer_to("predict " + question);
  EXPECT_NEAR(rows[2]["efficiency"], std::pow(68.0 / 12, 3) / 512, 0.03);
  EXPECT_EQ(agreed_stop(question)["nodes"], 8);
}

TEST_F(OneMeaning, ScaleAgreesWithTheCommandsThatUseItsModel) {
  const std::string words = printed_by(command(amdahl_, "--nodes 32,1024"));
  const json stop = agreed_stop("--model " + model_ + " --set nodes=1,2,4,8,16,32,1024");
  const long nodes = stop["nodes"];
  EXPECT_TRUE(contains(words, nodes == 1024 ? "still scales on 1,024 nodes"
                                            : fmt::format("Scaling stops at {} node", nodes)));
  EXPECT_EQ(rows_of(amdahl_, "--nodes 32").back()["efficiency"],
            answer_to("predict --model " + model_ + " --set nodes=1,32").back()["efficiency"]);
}

}  // namespace
}  // namespace orrery::testing
