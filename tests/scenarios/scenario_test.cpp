#include "scenarios/table/scenario.hpp"

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/table/scaling.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

using namespace scenarios;

TEST(Scenario, ListsAreAxesInTheOrderOfTheFile) {
  const auto rows = parse_scenario(
                        "workload = 'nbody'\nvariant = ['ring', 'allgather']\n"
                        "workers_per_node = 4\nbodies_per_worker = 10\nnodes = [1, 8]\n",
                        "")
                        .runs.rows;
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[1].run.variant, Variant::ring);
  EXPECT_EQ(rows[1].run[arguments::bodies], 320);
  EXPECT_EQ(rows[2].run.variant, Variant::allgather);
  EXPECT_EQ(rows[2].run[arguments::bodies], 40);
}

TEST(Scenario, ASettingDropsTheOptionsOfTheRuntimeThatItLeaves) {
  const std::string text = "workload = 'nbody'\nbodies = 8\nvariant = 'ring'\nmode = 'blocking'\n";
  const auto rows = parse_scenario(text, "", {"runtime=mpi,starpu"}).runs.rows;
  EXPECT_EQ(rows.at(0).run.mode, Mode::blocking);
  EXPECT_EQ(rows.at(1).run.variant, Variant::implicit_insertion);
  EXPECT_TRUE(
      contains(refusal([&] { parse_scenario(text, "", {"runtime=starpu", "mode=blocking"}); }),
               "applies only"));
}

TEST(Scenario, RefusesWithTheLine) {
  std::string hundred = "[1";
  for (int i = 2; i <= 101; ++i) hundred += "," + std::to_string(i);
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"workload = 'nbody'\nbodys = 8",
            "s.toml:2: unknown key 'bodys'; did you mean 'bodies'"},
           {"workload = 'nbody'\nbodies = 8\nnodes = [1, 0]", "s.toml:3: nodes is 0"},
           {"workload = 'nbody'\nbodies = [[8]]", "s.toml:2: bodies must be"},
           {"workload = 'nbody'\nbodies = []", "s.toml:2: bodies is an empty list"},
           {"workload = nbody", "s.toml:1: "},
           {"galaxy = 1\nformat = 2", "s.toml:2: this scenario has format 2"},
           {"workload = 'nbody'\nbodies = " + hundred + "]\nsteps = " + hundred + "]",
            "limit of 10000"}}) {
    EXPECT_TRUE(contains(refusal([&text = text] { parse_scenario(text, "s.toml"); }), message));
  }
}

TEST(Scenario, EveryExampleReads) {
  for (const auto& file :
       std::filesystem::directory_iterator(source_dir() / "scenarios/examples")) {
    EXPECT_FALSE(read_scenario(file).runs.rows.empty()) << file;
  }
}

TEST(Scaling, StrongAndWeakSeriesFindTheirReferences) {
  const auto nbody = [](long nodes, long bodies) {
    return scenarios::Run{.nodes = nodes, .steps = 1}.set(scenarios::arguments::bodies, bodies);
  };
  const std::vector<scenarios::Run> strong{nbody(4, 8), nbody(1, 8), nbody(2, 16), nbody(4, 16)};
  EXPECT_EQ(scaling_references(strong), (std::vector<std::size_t>{1, 1, 2, 2}));
  const std::vector<scenarios::Run> weak{nbody(1, 8), nbody(4, 16)};
  EXPECT_EQ(scaling_references(weak), (std::vector<std::size_t>{0, 0}));
  EXPECT_DOUBLE_EQ(scaling_of(weak[1], 2, weak[0], 1).efficiency, 0.5);
}

}  // namespace
}  // namespace orrery::testing
