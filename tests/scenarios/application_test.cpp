#include <random>

#include <fmt/format.h>

#include "scenarios/described/step_classes.hpp"
#include "scenarios/table/scenario.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace scenarios;

/// The phase starts in line 8.
std::string file_with(const std::string& phase, const std::string& lets = "") {
  return "name = 'heat'\naxes = 2\n[sizes]\ncells = 100\n[let]\n" + lets +
         "\nhalf = 'cells / 2'\n[[phase]]\n" + phase;
}

double value_of(const std::string& formula, const std::string& settings = "nodes=6",
                long rank = 0) {
  const InUse heat(file_with("name = 'a'\nwork = '" + formula + "'"));
  const scenarios::Run run = heat.run(settings);
  return std::get<Computing>(run.workload->phases(run)->step(0).activities.front().what)
      .units[rank];
}

TEST(Formulas, MeanWhatTheManualSays) {
  EXPECT_EQ(value_of("2 + 3 * 4 ^ 2 / 8"), 8);
  EXPECT_EQ(value_of("2 ^ 3 ^ 2"), 512);
  EXPECT_EQ(value_of("10 + -2 ^ 2"), 6);
  EXPECT_EQ(value_of("cells >= 100 ? half : 1 / 0"), 50);
  EXPECT_EQ(value_of("min(3, 1, 2) + max(4, 5) + ceil(0.1) + floor(1.9) + sqrt(16) + log2(8)"), 15);
  EXPECT_EQ(value_of("mod(-1, 5)"), 4);
  EXPECT_EQ(value_of("floor(cells / 49 * 49 + 1e-9)", "cells=49"), 49);
  EXPECT_EQ(value_of("100 * px + 10 * py + pz"), 321);
  EXPECT_EQ(value_of("100 * rank + 10 * x + y", "nodes=6", 5), 521);
  EXPECT_EQ(
      value_of("100 * ranks + 10 * nodes + ranks_per_node", "nodes=2 ranks_per_node=4 grid=7x1"),
      724);
}

TEST(Grid, IsAsBalancedAsAnyOfItsRanks) {
  // The examples of the MPI standard.
  EXPECT_EQ(balanced_sides(6, 2), (Triple{3, 2, 1}));
  EXPECT_EQ(balanced_sides(7, 2), (Triple{7, 1, 1}));
  for (long ranks = 1; ranks <= 300; ++ranks) {
    const auto [x, y, z] = balanced_sides(ranks, 3);
    ASSERT_TRUE(x * y * z == ranks && x >= y && y >= z) << ranks;
    for (long a = 1; a <= ranks; ++a) {
      for (long b = 1; b <= a && a * b <= ranks; ++b) {
        const long c = ranks / (a * b);
        if (a * b * c == ranks && c <= b) {
          ASSERT_LE(x - z, a - c) << ranks;
        }
      }
    }
  }
  EXPECT_EQ(parse_sides("8 X 4\u00d72"), (Triple{8, 4, 2}));
}

TEST(StepClasses, CountEachKindOfStepAsOftenAsItComes) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    std::set<long> everys;
    for (unsigned count = random() % 5; count > 0; --count) everys.insert(1 + random() % 30);
    const auto kind_of = [&](long step) {
      std::vector<bool> divides;
      for (const long every : everys) divides.push_back(step % every == 0);
      return divides;
    };
    const auto steps = static_cast<long>(1 + random() % 400);
    std::map<std::vector<bool>, double> counted;
    for (long step = 0; step < steps; ++step) ++counted[kind_of(step)];
    std::map<std::vector<bool>, double> classed;
    for (const auto& [step, count] : classes_by_every(everys, steps)) {
      ASSERT_LT(step, steps);
      classed[kind_of(step)] += count;
    }
    ASSERT_EQ(classed, counted) << trial;
  }
}

TEST(StepClasses, KeepTheTotalOfWorkThatChanges) {
  const InUse heat(
      file_with("name = 'a'\nwork = '1 + step'\n[[phase]]\nname = 'a'\nwork = 1e9\nevery = 1000"));
  for (const long steps : {7, 3000, 2'000'000}) {
    const scenarios::Run run = heat.run(fmt::format("steps={}", steps));
    const double units = 0.5 * steps * (steps + 1) + 1e9 * std::ceil(steps / 1000.0);
    const double flops_a_unit = run.workload->kernels(run).front().flops_a_unit.cpu;
    EXPECT_NEAR(run.workload->work(run) / flops_a_unit / units, 1, 0.005) << steps;
  }
}

struct Fault {
  std::string text;
  std::vector<std::string> parts;
  std::string settings = "nodes=4";
};

void expect_refusals(const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    const std::string message = refusal([&] { InUse(fault.text).run(fault.settings); });
    for (const std::string& part : fault.parts) EXPECT_TRUE(contains(message, part));
  }
}

TEST(ApplicationFile, RefusesWhatItCannotReadWithLineAndRemedy) {
  const std::string work = "name = 'a'\nwork = 1\n";
  expect_refusals({
      {file_with("name = 'a'\nwork = 'cels'"), {"app.toml:10:", "did you mean 'cells'?"}},
      {file_with("name = 'a'\nwrok = 1"), {"app.toml:10:", "did you mean 'work'?"}},
      {file_with(work, "a = 'b + 1'\nb = '2 * a'"),
       {"app.toml:", "circle", "a needs b", "b needs a"}},
      {file_with(work, "ranks = 1"), {"app.toml:6:", "already means"}},
      {file_with("work = 1"), {"app.toml:8:", "name is missing"}},
      {file_with("name = 'a'"), {"app.toml:8:", "does nothing"}},
      {file_with(work + "halo = [1, 1]"), {"several things"}},
      {file_with(work + "bytes = 8"), {"app.toml:11:", "does not go with"}},
      {file_with("name = 'a'\noverlap = true\n[[phase.phase]]\n" + work),
       {"app.toml:10:", "a group cannot overlap"}},
      {"defaults = { devise = 'gpu' }\n" + file_with(work), {"app.toml:1:", "device"}},
      {"timed_on = { gpu_model = 'h100', kernels = 2 }\n" + file_with(work),
       {"app.toml:1:", "from 0 to 1"}},
      {"stages_by_hand = true\n" + file_with(work),
       {"by hand"},
       "nodes=4 device=gpu transfer=direct"},
      {file_with("name = 'a'\nhalo = [1]"), {"app.toml:10:", "one for each axis"}},
      {file_with("name = 'a'\ncollective = 'bcast'\nbytes = 1\nalong = 'z'"),
       {"app.toml:12:", "axes is 2"}},
      {file_with("name = 'a'\ncollective = 'alltoall'\nbytes = 1\nalgorithm = 'ring'"),
       {"app.toml:12:", "pairwise"}},
      {file_with("name = 'a'\nwork = 'cells = 3'"), {"app.toml:10:", "=="}},
      {file_with("name = 'a'\nwork = '1,5'"), {"app.toml:10:", "decimal point"}},
      {file_with("name = 'a'\nwork = '2 ** 3'"), {"a ^ b"}},
      {file_with("name = 'a'\nwork = 'exp(3)'"), {"app.toml:10:", "log2"}},
      {file_with(work + "for = { i = [1] }\n[[phase]]\nname = 'b'\nwork = 'i'"),
       {"app.toml:14:", "outside the for"}},
      {file_with(work + "flops_per_unit = 'rank'"), {"app.toml:11:", "whole run"}},
      {file_with("name = '<b>'\nwork = 1"), {"app.toml:9:", "letters"}},
      {"name = 'heat'\n[sizes]\nNodes = 1\n[[phase]]\n" + work, {"app.toml:3:", "columns; rename"}},
      {"name = 'heat'\n[sizes]\nseconds_a = 1\n[[phase]]\n" + work,
       {"app.toml:3:", "columns; rename"}},
      {"name = 'N-body'\n[[phase]]\n" + work, {"app.toml:1:", "built-in"}},
      {"format = 3\nnovel = 1", {"app.toml:1:", "newer Orrery"}},
      {"", {"app.toml:1:", "name is missing"}},
  });
}

TEST(ApplicationFile, NamesTheRunAndRankOfABadValue) {
  expect_refusals({
      {file_with("name = 'a'\nwork = '2 - rank'"),
       {"app.toml:10:", "negative", "rank 3", "nodes=4"}},
      {file_with("name = 'a'\nwork = 'each'", "each = '1 / (1 - y)'"),
       {"app.toml:6:", "infinite", "rank 2", "through each"}},
      {file_with("name = 'a'\nwork = 'max(1, sqrt(-cells))'"), {"undefined", "rank 0"}},
      {file_with("name = 'a'\nwork = '5 - step'"), {"negative", "step 6"}, "steps=9"},
      {file_with("name = 'a'\nwork = 1\nrepeat = -0.2"), {"app.toml:11:", "negative"}},
      {file_with("name = 'a'\nwork = 1\nevery = 0"), {"app.toml:11:", "from 1"}},
      {file_with("name = 'a'\nhalo = [1, 1]\nrepeat = 'x'"), {"app.toml:11:", "must agree"}},
      {file_with("name = 'a'\nwork = 1"), {"grid 3x2 does not fit", "6 node"}, "nodes=4 grid=3x2"},
      {file_with("name = 'a'\nwork = 1"), {"axes = 2"}, "nodes=8 grid=2x2x2"},
      {file_with("name = 'a'\nwork = 1"), {"only under mpi"}, "runtime=starpu"},
  });
}

TEST(ApplicationFile, RefusesWhatIsPastALimit) {
  std::string many;
  for (int count = 0; count <= max_phases; ++count) many += "[[phase]]\nname = 'a'\nwork = 1\n";
  std::string deep;
  for (std::string path = "phase"; path.size() < 80; path += ".phase")
    deep += "[[" + path + "]]\nname = 'a'\n";
  expect_refusals({
      {"name = 'heat'\n" + many, {"limit of 200"}},
      {"name = 'heat'\n" + deep + "work = 1", {"limit of 8"}},
      {file_with("name = 'a'\nwork = 1\nrepeat = 1e12"), {"limit of 100000"}},
      {file_with("name = 'a'\nrepeat = 9999\n[[phase.phase]]\nname = 'b'\nwork = 1\nrepeat = 9999"),
       {"limit of 100000"}},
      {file_with("name = 'a'\nwork = 1\nfor = { i = [1, 2, 3, 4, 5, 6, 7, 8, 9] }\n[[phase]]\nname "
                 "= 'b'\ncollective = 'alltoall'\nbytes = 1e15"),
       {"limit of"}},
      {std::string(max_application_bytes + 1, '#'), {"limit of 60 KiB"}},
  });
}

TEST(ApplicationRuns, AreReadFromATableAsItIsSaved) {
  const InUse heat(file_with("name = 'halo swap'\nhalo = [1, 1]"));
  const RunTable table = parse_run_table(
      "Timings\nNodes;Grid;CELLS;Seconds;Seconds Halo-Swap\n6;2 x 3;1 000;2,5;0,5\n4;;;3,5;\n",
      "t.csv");
  EXPECT_TRUE(table.warnings.empty());
  EXPECT_EQ(table.rows.at(0).run, heat.run("nodes=6 grid=2x3 cells=1000"));
  EXPECT_EQ(table.rows.at(0).phase_seconds.at("halo swap"), 0.5);
  EXPECT_EQ(table.rows.at(1).run, heat.run("nodes=4"));
  EXPECT_TRUE(table.rows.at(1).phase_seconds.empty());
  EXPECT_TRUE(contains(refusal([] { parse_run_table("nodes,cels,seconds\n1,2,3\n", "t.csv"); }),
                       "did you mean 'cells'?"));
  EXPECT_TRUE(contains(
      refusal([] { parse_run_table("nodes,seconds,seconds_halo_swap\n1,2,300\n", "t.csv"); }),
      "t.csv:2: seconds_halo swap is 300, which is more than the whole run's"));
}

TEST(ApplicationRuns, GrowWithTheJobAndLeaveTheirGridBehind) {
  const InUse heat(file_with("name = 'a'\nwork = 1"));
  const Scenario weak = parse_scenario("nodes = [2, 8]\ncells_per_node = 10", "s.toml");
  EXPECT_EQ(weak.runs.rows.at(1).run, heat.run("nodes=8 cells=80"));
  const Scenario moved = parse_scenario("nodes = 2\ngrid = '1x2'", "s.toml", {"nodes=2,4"});
  EXPECT_EQ(moved.runs.rows.at(0).run, heat.run("nodes=2 grid=1x2"));
  EXPECT_EQ(moved.runs.rows.at(1).run, heat.run("nodes=4"));
}

TEST(ApplicationRuns, OfTwoFilesKeepTheirOwnDefaultsForOneSize) {
  const InUse heat(file_with("name = 'a'\nwork = 1"));
  const InUse wave("name = 'wave'\n[sizes]\ncells = 0.5\n[[phase]]\nname = 'a'\nwork = 1");
  const RunTable table =
      parse_run_table("cells,workload\n,heat\n,wave\n7,heat\n0.25,wave\n", "t.csv");
  std::vector<std::string> cells;
  for (const Row& row : table.rows) cells.push_back(column_text(row.run, "cells"));
  EXPECT_EQ(cells, (std::vector<std::string>{"100", "0.5", "7", "0.25"}));
}

}  // namespace
}  // namespace orrery::testing
