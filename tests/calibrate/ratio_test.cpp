#include "calibrate/posterior/posterior.hpp"
#include "tests/calibrate/synthetic_machine.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

struct Change {
  const char* name;
  SyntheticMachine::Network network;
  long node_factor = 1;
};

TEST(Ratio, HoldsNineInTenOnSyntheticMachines) {
  constexpr std::array changes{
      Change{"twice the bandwidth", {2, 1}}, Change{"half the bandwidth", {0.5, 1}},
      Change{"ten times the latency", {1, 10}}, Change{"twice the nodes", {1, 1}, 2}};
  constexpr int machines = 200;
  constexpr std::array node_counts{2, 4, 8};
  constexpr double trials = machines * node_counts.size();
  std::array<double, changes.size()> coverage{};
  std::array<double, changes.size()> narrower{};
  for (unsigned seed = 0; seed < machines; ++seed) {
    SyntheticMachine machine(seed);
    const model::Model model = calibrate::fit(machine.small_runs(), machine.platform());
    calibrate::Posterior posterior(model);
    std::vector<scenarios::Run> runs;
    for (const long nodes : node_counts)
      runs.push_back(SyntheticMachine::nbody(nodes, machine.between(16e3, 450e3)));
    const auto before = posterior.predict(model.platform, runs);
    for (std::size_t change = 0; change < changes.size(); ++change) {
      const auto& [name, network, node_factor] = changes.at(change);
      const platforms::Platform platform =
          model.platform.with("bandwidth", fmt::format("{}x", network.bandwidth))
              .with("latency", fmt::format("{}x", network.latency));
      std::vector<scenarios::Run> moved;
      for (const scenarios::Run& run : runs) moved.push_back(run.on_nodes(node_factor * run.nodes));
      const auto after = posterior.predict(platform, moved);
      for (std::size_t i = 0; i < runs.size(); ++i) {
        const calibrate::Estimate ratio = posterior.ratio({runs[i], &before[i], &model.platform},
                                                          {moved[i], &after[i], &platform});
        const double truth =
            machine.typical_seconds(moved[i], network) / machine.typical_seconds(runs[i]);
        if (ratio.low <= truth && truth <= ratio.high) coverage.at(change) += 1 / trials;
        if (ratio.high / ratio.low < std::min(before[i].high_seconds / before[i].low_seconds,
                                              after[i].high_seconds / after[i].low_seconds))
          narrower.at(change) += 1 / trials;
      }
    }
  }
  double mean = 0;
  for (std::size_t change = 0; change < changes.size(); ++change) {
    fmt::print("{}: {:.1f}% covered, {:.1f}% narrower than either time's\n",
               changes.at(change).name, 100 * coverage.at(change), 100 * narrower.at(change));
    mean += coverage.at(change) / changes.size();
  }
  fmt::print("all: {:.1f}% covered\n", 100 * mean);
  EXPECT_GE(mean, 0.85);
  EXPECT_LE(mean, 0.95);
  EXPECT_GT(std::min(narrower[0], narrower[1]), 0.99);
}

}  // namespace
}  // namespace orrery::testing
