// The default engine against SimGrid with nothing folded, where links are contended.

#include <random>

#include <fmt/format.h>

#include "support/process.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using model::Fidelity;
using model::Network;
using platforms::Platform;

class Engines : public ::testing::TestWithParam<std::pair<const char*, const char*>> {
 protected:
  static Platform platform(long nodes) {
    return platforms::new_platform({{"nodes", std::to_string(nodes)},
                                    {"cores", "4"},
                                    {"bandwidth", "25Gbps"},
                                    {"topology", GetParam().first},
                                    {"oversubscription", GetParam().second}});
  }

  template <class Value>
  Value any_of(std::initializer_list<Value> values) {
    return values.begin()[random_() % values.size()];
  }

  /// Returns how many had ` part` in their method.
  static long expect_agreement(const std::vector<scenarios::Run>& runs, const Fidelity& fidelity,
                               const std::string& part) {
    const Platform machine = platform(256);
    const auto costs = model::CostModel::assumed_for(machine);
    const auto exact = simulate_all(costs, machine, runs, Fidelity::exact(fidelity.seed));
    const auto quick = simulate_all(costs, machine, runs, fidelity);
    long count = 0;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      EXPECT_EQ(exact[i].method, "simgrid");
      EXPECT_NEAR(quick[i].seconds / exact[i].seconds, 1, 0.03)
          << describe(runs[i]) << ": " << quick[i].method;
      count += quick[i].method.find(part) != std::string::npos ? 1 : 0;
    }
    return count;
  }

  std::mt19937 random_{static_cast<unsigned>(GetParam().first[1] + GetParam().second[0])};
};

INSTANTIATE_TEST_SUITE_P(Topologies, Engines,
                         ::testing::Values(std::pair("flat", "1"), std::pair("flat", "8"),
                                           std::pair("fat-tree", "1"), std::pair("fat-tree", "4"),
                                           std::pair("dragonfly", "1"), std::pair("torus", "1")),
                         [](const auto& each) {
                           return bare_name(each.param.first) + each.param.second;
                         });

// Cholesky aside, a graph has one size of message. The barriers, MPP's orders, the reactions of an
// uneven ring and the rounds of these collectives mix sizes in one run.
TEST_P(Engines, AgreeOnContendedRunsOfMixedSizes) {
  std::vector<scenarios::Run> runs;
  for (const char* pattern : {"spread", "fft", "stencil_1d_periodic", "random_nearest radix=9"}) {
    const long nodes = any_of({64, 96, 128, 256});
    runs.push_back(run_of(fmt::format(
        "workload=taskgraph kernel=load_imbalance imbalance=1 iterations=20000 steps=8 pattern={} "
        "nodes={} "
        "width={} output_bytes={} {}",
        pattern, nodes, nodes + any_of({0, 7}), any_of({30000, 200000, 1000000}),
        any_of({"variant=point_to_point", "variant=bulk_synchronous", "runtime=starpu"}))));
  }
  for (const char* collective :
       {"allreduce algorithm=rabenseifner bytes=4000000", "allgather algorithm=bruck bytes=9000",
        "bcast algorithm=scatter_allgather bytes=3000000", "alltoall algorithm=bruck bytes=700"}) {
    runs.push_back(run_of(fmt::format("workload={} nodes={} ranks_per_node=2", collective,
                                      any_of({64, 100, 160, 256}))));
  }
  runs.push_back(run_of("workload=nbody variant=ring steps=2 nodes=160 bodies=10000"));
  // The default takes SimGrid for most, so all get fair sharing as well.
  EXPECT_GT(expect_agreement(runs, {}, "simgrid"), 0);
  EXPECT_EQ(expect_agreement(runs, {.sharing = model::Sharing::fair}, "fair sharing"),
            std::ssize(runs));
}

// No built-in workload has sizes from bytes to megabytes in flight together, so this one is made
// up.
TEST_P(Engines, AgreeOnRandomMessagesOfAllSizes) {
  for (const long nodes : {64, 256}) {
    const auto seed = random_();
    const ProcessResult result = run_forked([&] {
      std::mt19937 random(seed);
      Network network(platform(nodes));
      model::Schedule schedule;
      std::vector<std::vector<model::Op>> received(nodes);
      for (int step = 0; step < 4; ++step) {
        std::vector<model::Op> ready;
        for (auto& inputs : received) ready.push_back(schedule.join(std::exchange(inputs, {})));
        for (long message = 0; message < 3 * nodes; ++message) {
          const long from = message % nodes;
          const long to = (from + 1 + static_cast<long>(random() % (nodes - 1))) % nodes;
          const double bytes = std::exp2(3 + static_cast<double>(random() % 1900) / 100);
          received[to].push_back(
              schedule.add({model::no_parameter, model::Part::latency, 2e-6},
                           {&network.route(from, to), bytes, model::no_parameter}, {ready[from]}));
        }
      }
      const auto end_of = [](const model::Execution& execution) {
        return std::ranges::max(execution.timings, {}, &model::Timing::end_seconds).end_seconds;
      };
      return fmt::to_string(end_of(execute_with_fair_sharing(schedule)) /
                            end_of(execute_on_simgrid(schedule, network)));
    });
    EXPECT_NEAR(std::stod(output_of(result, "the simulation")), 1, 0.03) << nodes << " nodes";
  }
}

TEST_P(Engines, OneNodeStandsForAll) {
  std::vector<scenarios::Run> runs;
  for (const char* collective :
       {"allreduce algorithm=ring bytes=2^26", "allreduce algorithm=rabenseifner bytes=2^24",
        "allgather algorithm=ring bytes=2^18", "alltoall algorithm=bruck bytes=2^13",
        "alltoall algorithm=pairwise bytes=2^18"}) {
    runs.push_back(
        run_of(fmt::format("workload={} nodes=64 ranks_per_node={}", collective, any_of({1, 2}))));
  }
  EXPECT_EQ(expect_agreement(runs, {.operations = 500}, "1 of 64 nodes"), std::ssize(runs));
}

TEST_P(Engines, OneNodeStandsForAllWhereLatencyCounts) {
  std::vector<scenarios::Run> runs;
  for (const char* collective : {"allreduce algorithm=recursive_doubling",
                                 "allgather algorithm=bruck", "alltoall algorithm=pairwise"})
    runs.push_back(run_of(fmt::format("workload={} bytes=8 nodes=128", collective)));
  EXPECT_EQ(expect_agreement(runs, {.operations = 500}, "1 of 128 nodes"), std::ssize(runs));
}

TEST_P(Engines, AFewNodesStandForAll) {
  const auto nbodies = [&](long nodes, std::initializer_list<const char*> ways,
                           std::initializer_list<int> bodies_a_node) {
    std::vector<scenarios::Run> runs;
    for (const char* way : ways) {
      runs.push_back(run_of(fmt::format("workload=nbody steps=2 nodes={} bodies={} {}", nodes,
                                        nodes * any_of(bodies_a_node) + nodes / 2, way)));
    }
    return runs;
  };
  // An allgather folds itself, and then one node stands for all.
  const auto rings = nbodies(160,
                             {"variant=ring", "variant=ring mode=blocking",
                              "variant=ring forces=symmetric", "mode=blocking"},
                             {312, 6250});
  EXPECT_EQ(expect_agreement(rings, {.operations = 20'000}, " of 160 nodes"), 4);
  const auto flows = nbodies(64, {"runtime=starpu", "runtime=mpp"}, {62, 312, 6250});
  EXPECT_EQ(expect_agreement(flows, {.operations = 20'000}, "16 of 64 nodes"), 2);
  // The smaller blocks go in doubling rounds, which are few.
  const auto direct = nbodies(64, {"variant=allgather"}, {312, 6250});
  EXPECT_EQ(expect_agreement(direct, {.operations = 20'000}, "1 of 64 nodes"), 1);
  const auto doubling = nbodies(64, {"variant=allgather"}, {62});
  EXPECT_EQ(expect_agreement(doubling, {.operations = 200}, "16 of 64 nodes"), 1);
}

TEST_P(Engines, RoutesFromTheShapeAreSimgrids) {
  for (const long nodes : {40, 500, 2100}) {
    const ProcessResult result = run_forked([&] {
      Network theirs(platform(nodes), Network::Routing::simgrid);
      Network ours(platform(nodes), Network::Routing::quick);
      // Both number links as they meet them, so equal numbers mean that routes share the same
      // links.
      for (int pair = 0; pair < 2000; ++pair) {
        const long from = static_cast<long>(random_() % nodes);
        const long to = (from + 1 + static_cast<long>(random_() % (nodes - 1))) % nodes;
        const model::Route& a = theirs.route(from, to);
        const model::Route& b = ours.route(from, to);
        const auto same = [](const model::Link* x, const model::Link* y) {
          return x->index == y->index && x->bytes_per_second == y->bytes_per_second;
        };
        if (!std::ranges::equal(a.links, b.links, same) ||
            std::abs(a.latency_seconds - b.latency_seconds) > 1e-12)
          return fmt::format("from {} to {}", from, to);
      }
      return std::string("equal");
    });
    EXPECT_EQ(output_of(result, "routing"), "equal") << nodes << " nodes";
  }
}

}  // namespace
}  // namespace orrery::testing
