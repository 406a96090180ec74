#include <random>

#include <fmt/format.h>

#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/names.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using model::Fidelity;
using platforms::Platform;

class Folding : public ::testing::TestWithParam<std::pair<const char*, const char*>> {
 protected:
  static Platform platform() {
    return platforms::new_platform({{"nodes", "96"},
                                    {"cores", "4"},
                                    {"gpus", "2"},
                                    {"bandwidth", "25Gbps"},
                                    {"topology", GetParam().first},
                                    {"oversubscription", GetParam().second}});
  }

  template <class Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  std::vector<scenarios::Run> random_graphs() {
    std::vector<scenarios::Run> runs;
    for (const std::string_view pattern : scenarios::names<scenarios::Pattern>) {
      for (const char* runtime : {"mpi", "starpu", "mpp"}) {
        const long nodes = pattern == "all_to_all" ? any_of({2, 3, 4}) : any_of({3, 8, 20, 40});
        const long workers = any_of({1, 2});
        const auto variant = variants_of(scenarios::value_named<scenarios::Runtime>("", runtime),
                                         scenarios::applications::taskgraph())[random_() % 2];
        // Twice as many as folding keeps.
        const long steps = runtime == std::string_view("starpu") && workers > 1 ? 520 : 260;
        runs.push_back(run_of(fmt::format(
            "workload=taskgraph kernel=compute_bound steps={} pattern={} runtime={} variant={} "
            "nodes={} workers_per_node={} "
            "width={} iterations={} output_bytes={}",
            steps, pattern, runtime, name_of(variant), nodes, workers,
            nodes * workers + any_of({0, 0, 3}), any_of({1000, 30000}), any_of({16, 16, 200000}))));
      }
    }
    return runs;
  }

  std::vector<scenarios::Run> nbodies(long nodes, const std::vector<std::string>& ways) {
    std::vector<scenarios::Run> runs;
    for (const std::string& way : ways) {
      runs.push_back(run_of(fmt::format("workload=nbody device=gpu steps=4 nodes={} bodies={} {}",
                                        nodes, any_of({50000, 1000000}), way)));
    }
    return runs;
  }

  /// Returns how many of the runs were folded.
  static long expect_agreement(const std::vector<scenarios::Run>& runs, Fidelity fidelity,
                               double tolerance) {
    const auto costs = model::CostModel::assumed_for(platform());
    const auto exact = simulate_all(costs, platform(), runs, Fidelity::exact(fidelity.seed));
    const auto folded = simulate_all(costs, platform(), runs, fidelity);
    long count = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      EXPECT_EQ(exact[i].method, "simgrid");
      EXPECT_NEAR(folded[i].seconds / exact[i].seconds, 1, tolerance)
          << describe(runs[i]) << ": " << folded[i].method;
      count += folded[i].method.find(" of ") != std::string::npos ? 1 : 0;
    }
    return count;
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam().first[1] + GetParam().second[0])};
};

TEST_P(Folding, GraphsAgreeWithTheExactEngine) {
  const auto runs = random_graphs();
  EXPECT_GE(expect_agreement(runs, {.seed = std::nullopt}, 0.01), 30);
}

TEST_P(Folding, GraphsAgreeUnderNoise) {
  auto runs = random_graphs();
  std::erase_if(runs, [](const scenarios::Run& run) { return run.nodes > 20; });
  EXPECT_GE(expect_agreement(runs, {}, 0.03), 15);
}

TEST_P(Folding, RingsAgreeWithFewStepsAndRounds) {
  const auto runs = nbodies(70, {"variant=ring", "variant=ring mode=blocking",
                                 "variant=ring forces=symmetric", "mode=blocking"});
  EXPECT_EQ(expect_agreement(runs, {.operations = 12'000, .seed = std::nullopt}, 0.01), 4);
  EXPECT_EQ(expect_agreement(runs, {.operations = 12'000}, 0.03), 4);
  // The fewest rounds, which only the largest runs are cut to.
  EXPECT_EQ(expect_agreement(runs, {.operations = 1, .seed = std::nullopt}, 0.05), 4);
}

TEST_P(Folding, GathersAgreeWithFewStepsAndPartners) {
  const auto runs = nbodies(20, {"variant=allgather", "runtime=starpu", "runtime=mpp"});
  EXPECT_EQ(expect_agreement(runs, {.operations = 3'000, .seed = std::nullopt}, 0.01), 3);
  EXPECT_EQ(expect_agreement(runs, {.operations = 3'000}, 0.03), 3);
}

INSTANTIATE_TEST_SUITE_P(Topologies, Folding,
                         ::testing::Values(std::pair("flat", "1"), std::pair("fat-tree", "1"),
                                           std::pair("fat-tree", "4"), std::pair("dragonfly", "1")),
                         [](const auto& each) {
                           return bare_name(each.param.first) + each.param.second;
                         });

}  // namespace
}  // namespace orrery::testing
