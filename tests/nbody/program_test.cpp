#include "nbody/program/simulation.hpp"
#include "nbody/program/snapshot.hpp"
#include "support/text.hpp"
#include "tests/harness.hpp"

namespace orrery::nbody {
namespace {

using orrery::testing::contains;
using orrery::testing::refusal;

ProcessResult nbody(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), testing::build_dir() / "orrery-nbody");
  return run_process({.arguments = arguments, .timeout_seconds = 120});
}

std::string output_of(const std::vector<std::string>& arguments) {
  const ProcessResult result = nbody(arguments);
  EXPECT_EQ(result.exit_code, 0) << result.errors;
  return result.output;
}

const std::string two_bodies = "mass,x,y,z,vx,vy,vz\n1,0,0,0,0,0,0\n0.5,1,2,3,4,5,6\n";

TEST(Snapshot, TablesAsPeopleSaveThemReadAlike) {
  const Snapshot clean = parse_snapshot("# time_step=0.5\n" + two_bodies, "a.csv");
  EXPECT_EQ(clean.bodies.positions.at(1), (Vec4<double>{1, 2, 3, 0.5}));
  EXPECT_EQ(clean.bodies.velocities.at(1), (Vec4<double>{4, 5, 6, 0}));
  EXPECT_EQ(clean.time_step, 0.5);
  for (const char* text : {
           "\xEF\xBB\xBF\"# Time step = 0.5\";;;\r\nMy bodies;;\r\n\r\nMass;X;Y;Z;VX;VY;VZ\r\n"
           "1;0;0;0;0;0;0\r\n;;;;;;\r\n\"0.5\"; 1;2;3;4;5;6",
           "time_step=0.5\nname x y z  vx vy vz mass\nsun 0 0 0 0 0 0 1\n  b 1 2 3 4 5 6 5e-1 \n",
           "#time-step=0.5\r\tmass\tx\ty\tz\tvx\tvy\tvz\r0\t1\t0\t0\t0\t0\t0\t0\r1\t."
           "5\t1\t2\t3\t4\t5\t6\r",
       }) {
    EXPECT_EQ(parse_snapshot(text, "a.csv"), clean) << text;
  }
}

TEST(Snapshot, RefusalsNameLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "a.csv:1: no header row"},
      {"mass,x,y,z,vx,vy,vz\n", "no bodies"},
      {"mass,x,y,z,vx,vy\n", "a.csv:1: the header must name the column 'vz'"},
      {"# format=2\n" + two_bodies, "a.csv:1: this is snapshot format 2"},
      {"# bodies=3\n" + two_bodies, "2 bodies where the top says 3"},
      {"# bodies=1e9\n" + two_bodies, "a.csv:1: bodies is"},
      {"# softning=1\n" + two_bodies, "did you mean 'softening'"},
      {"# softening=0\n" + two_bodies, "a.csv:1: softening is 0"},
      {two_bodies + "1,2,3\n", "a.csv:4: 3 cells"},
      {two_bodies + "1,nan,0,0,0,0,0\n", "a.csv:4: x is 'nan'"},
      {two_bodies + "#VALUE!,0,0,0,0,0,0\n", "a.csv:4: mass is '#VALUE!'"},
      {two_bodies + "-1,0,0,0,0,0,0\n", "a.csv:4: the mass is negative"},
      {"precision=single\n" + two_bodies + "1,1e39,0,0,0,0,0\n", "too large for single"}};
  for (const auto& bad : cases) {
    EXPECT_TRUE(contains(refusal([&] { parse_snapshot(bad.first, "a.csv"); }), bad.second));
  }
}

class NbodyProgram : public ::testing::TestWithParam<const char*> {
  void SetUp() override {
    if (GetParam() == std::string("gpu") && !can_simulate_on_gpu()) GTEST_SKIP() << "no GPU here";
  }
};

TEST_P(NbodyProgram, RestartGivesTheSameBitsAsOneRun) {
  for (const char* precision : {"single", "double"}) {
    const TemporaryFolder folder;
    output_of({"new", "--bodies=200", "--precision", precision, "--out", folder / "start.csv"});
    output_of({"run", folder / "start.csv", "--device", GetParam(), "--steps=30", "--every=12",
               "--out", folder / "at-{step}.csv"});
    output_of({"run", folder / "at-000012.csv", "--device", GetParam(), "--steps=18", "--threads=3",
               "--out", folder / "restarted.csv"});
    const Snapshot whole = read_snapshot(folder / "at-000030.csv");
    EXPECT_EQ(whole, read_snapshot(folder / "restarted.csv"));
    EXPECT_EQ(whole.step, 30);
    EXPECT_NE(whole.bodies, read_snapshot(folder / "at-000024.csv").bodies);
  }
}

TEST_P(NbodyProgram, ReportsDriftFromTheFirstRunsEnergy) {
  const TemporaryFolder folder;
  const std::string file = folder / "bodies.csv";
  output_of({"new", "--bodies=300", "--distribution=Uniform", "--out", file});
  const std::vector<std::string> run = {"run",      file,         "--device",
                                        GetParam(), "--steps=20", "--forces=symmetric",
                                        "--out",    file,         "--force"};
  const auto first = split(output_of(run), '\n');
  const auto second = split(output_of(run), '\n');
  EXPECT_EQ(first.at(0), "step,time,energy,drift,pairs_per_second");
  const double initial = std::stod(split(first.at(1), ',').at(2));
  const auto last = split(second.at(2), ',');
  EXPECT_EQ(last.at(0), "40");
  const double drift = std::stod(last.at(3));
  EXPECT_NEAR(drift, (std::stod(last.at(2)) - initial) / -initial, std::abs(drift) / 100);
  EXPECT_LT(std::abs(drift), 1e-4);
}

INSTANTIATE_TEST_SUITE_P(On, NbodyProgram, ::testing::Values("cpu", "gpu"),
                         [](const auto& instance) { return instance.param; });

TEST(NbodyCommandLine, BadInputExitsWithTwoBeforeAnyStep) {
  const TemporaryFolder folder;
  const std::string good = folder.write("good.csv", two_bodies);
  const std::string huge = folder.write("huge.csv", two_bodies + "1,1e25,0,0,0,0,0\n");
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"new", "--bodies=0", "--out", folder / "x.csv"}, "--bodies"},
      {{"run", folder / "absent.csv", "--steps=1"}, "absent.csv"},
      {{"run", good, "--steps=1", "--time-step=nan"}, "time_step"},
      {{"run", good, "--steps=1", "--out", folder.path()}, "cannot write"},
      {{"run", good, "--steps=1", "--out", good + "/x.csv"}, "cannot write"},
      {{"run", huge, "--steps=1", "--precision=single"}, "choose units"}};
  for (const auto& [arguments, cause] : cases) {
    const ProcessResult result = nbody(arguments);
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(contains(result.errors, cause));
    EXPECT_EQ(result.output, "");
  }
}

}  // namespace
}  // namespace orrery::nbody
