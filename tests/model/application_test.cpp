#include <cmath>

#include <fmt/format.h>

#include "model/costs/transfer_costs.hpp"
#include "model/inventory.hpp"
#include "tests/described.hpp"
#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {
namespace {

using namespace model;

constexpr double unit_seconds = 1e-6;
/// Of a message of a megabyte: two links' latency, and its bytes.
constexpr double message_seconds = 2e-6 + 1e-3;

platforms::Platform flat_cluster() {
  return platforms::new_platform({{"nodes", "128"}, {"bandwidth", "1GBps"}, {"cores", "8"}});
}

double phase_seconds(const Outcome& outcome, const std::string& name) {
  return std::ranges::find(outcome.phases, name, &PhaseOutcome::name)->seconds;
}

/// On 4 nodes each rank is scheduled, and on 1,000 a few represent all.
class ClosedForms : public ::testing::TestWithParam<long> {
 protected:
  Outcome outcome_of(const std::string& phases, const std::string& settings = "steps=100") const {
    const InUse app("name = 'app'\nperiodic = true\n" + phases);
    const std::vector runs{app.run(fmt::format("nodes={} {}", GetParam(), settings))};
    const CostModel costs = bare_costs(platform_, runs, {{"cpu.app.a.unit", unit_seconds}});
    return simulate_all(costs, platform_, runs, {}).front();
  }

  /// With all its cores busy, a unit would take just its fitted time.
  const platforms::Platform platform_ = flat_cluster().with("cores", "1");
};

INSTANTIATE_TEST_SUITE_P(Nodes, ClosedForms, ::testing::Values(4, 125, 1000));

const std::string work = "[[phase]]\nname = 'a'\nwork = 3000\n";
const std::string shift = "[[phase]]\nname = 'b'\nshift = 1\nbytes = 1e6\n";

TEST_P(ClosedForms, PhasesFollowEachOther) {
  const Outcome outcome = outcome_of(work + shift + "every = 7\nrepeat = 2\n");
  EXPECT_NEAR(phase_seconds(outcome, "a"), 100 * 3000 * unit_seconds, 1e-6);
  EXPECT_NEAR(phase_seconds(outcome, "b"), 15 * 2 * message_seconds, 1e-6);
  EXPECT_NEAR(outcome.seconds, 0.3 + 30 * message_seconds, 1e-6);
  EXPECT_NEAR(outcome.amounts.message_bytes, 30e6 * GetParam(), 1);
}

TEST_P(ClosedForms, AHaloSharesItsLinkBetweenBothNeighbours) {
  EXPECT_NEAR(outcome_of("[[phase]]\nname = 'b'\nhalo = [1e6]\n").seconds, 100 * (2e-6 + 2e-3),
              1e-6);
}

TEST_P(ClosedForms, OverlapHidesTheShorterOfTheTwo) {
  const std::string overlapped = shift + "overlap = true\n";
  EXPECT_NEAR(outcome_of(overlapped + work).seconds, 0.3, 1e-6);
  const Outcome bound = outcome_of(overlapped + "repeat = 5\n" + work);
  EXPECT_NEAR(bound.seconds, 500 * message_seconds, 1e-6);
  EXPECT_NEAR(phase_seconds(bound, "b"), 500 * message_seconds - 0.3, 1e-6);
  // The next phase may be the next step's, but never the one after it.
  EXPECT_NEAR(outcome_of(work + overlapped).seconds, 0.3, 1.01 * message_seconds);
  EXPECT_NEAR(outcome_of(overlapped + "[[phase]]\nname = 'a'\nwork = 0\n" + work).seconds,
              0.3 + 100 * message_seconds, 1e-6);
  EXPECT_NEAR(outcome_of(overlapped + work, "steps=100 mode=blocking").seconds,
              0.3 + 100 * message_seconds, 1e-6);
}

TEST_P(ClosedForms, OthersWaitForTheHeaviestRankWhereTheyMeetIt) {
  const Outcome outcome = outcome_of(
      "[[phase]]\nname = 'a'\nwork = 'rank == 3 ? 1e6 : 0'\n[[phase]]\nname = 'b'\ncollective = "
      "'barrier'\n");
  EXPECT_NEAR(outcome.seconds, 100, 0.01);
  EXPECT_NEAR(phase_seconds(outcome, "a"), 100.0 / GetParam(), 0.01);
  EXPECT_NEAR(phase_seconds(outcome, "b"), 100 - 100.0 / GetParam(), 0.01);
}

TEST_P(ClosedForms, NothingButMessagesKeepsRanksTogether) {
  EXPECT_NEAR(outcome_of("[[phase]]\nname = 'a'\nwork = '1000 * mod(rank + step, 2)'\n").seconds,
              0.05, 1e-6);
}

TEST_P(ClosedForms, LoopsGiveTheirValuesToWhatIsInside) {
  const Outcome outcome = outcome_of(
      "[[phase]]\nname = 'g'\nfor = { level = [1, 2, 4] }\n[[phase.phase]]\nname = 'a'\nwork = "
      "'level * step'\n");
  EXPECT_NEAR(phase_seconds(outcome, "g") / (7 * 4950 * unit_seconds), 1, 1e-3);
}

TEST_P(ClosedForms, APipelineFillsOnce) {
  // Each rank computes in one of four stages. The longest path passes four ranks a step, once.
  const InUse app(
      "name = 'app'\n[[phase]]\nname = 'g'\nfor = { k = [0, 1, 2, 3] }\n[[phase.phase]]\nname = "
      "'a'\nwork = 'mod(rank, 4) == k ? 1000 : 0'\n[[phase.phase]]\nname = 'b'\nshift = 1\nbytes = "
      "0\n");
  const long ranks = std::min(GetParam(), 300L);
  const std::vector runs{app.run(fmt::format("nodes={} steps=900", ranks))};
  const auto platform = platform_.with("latency", "1ns");
  const CostModel costs = bare_costs(platform, runs, {{"cpu.app.a.unit", unit_seconds}});
  const long units = 900 + ranks - (ranks + 3) / 4;
  EXPECT_NEAR(
      simulate_all(costs, platform, runs, {}).front().seconds / (1e-3 * static_cast<double>(units)),
      1, 0.01);
}

TEST_P(ClosedForms, WorkThatGrowsOnlyOnAnInnerRankSetsThePace) {
  const Outcome outcome = outcome_of(
      "[[phase]]\nname = 'a'\nwork = 'rank == 1 ? 1000 + 50 * step : 1000'\n[[phase]]\nname = "
      "'b'\ncollective = 'barrier'\n",
      "steps=5000");
  EXPECT_NEAR(outcome.seconds / (unit_seconds * (5000 * 1000 + 50 * 4999 * 2500)), 1, 0.01);
}

TEST_P(ClosedForms, OneOddStepInALongRunCounts) {
  const Outcome outcome =
      outcome_of("[[phase]]\nname = 'a'\nwork = 'step == 77777 ? 1e6 : 10'\n", "steps=100001");
  EXPECT_NEAR(outcome.seconds, 2, 1e-4);
}

TEST_P(ClosedForms, OverlappedMessagesShareTheirLinkWithOthers) {
  const Outcome outcome =
      outcome_of("[[phase]]\nname = 'c'\nhalo = [1e6]\noverlap = true\n" + shift);
  EXPECT_NEAR(outcome.seconds / (100 * 3e-3), 1, 0.002);
}

TEST_P(ClosedForms, TheTimeOfARingDoesNotJumpAtTheEagerLimit) {
  for (const long bytes : {60000, 65536, 66000}) {
    const Outcome outcome = outcome_of(
        fmt::format("[[phase]]\nname = 'b'\nshift = 1\nrepeat = 5\nbytes = {}\n", bytes));
    EXPECT_NEAR(outcome.seconds / (500 * (2e-6 + 1e-9 * static_cast<double>(bytes))), 1, 1e-4);
  }
}

TEST(FoldedRanks, DelaysThatMoveFasterThanTheySpreadDoNotAddUp) {
  const InUse app(
      "name = 'app'\nperiodic = true\n[[phase]]\nname = 'a'\nwork = 'mod(7 * step, ranks) == rank "
      "? "
      "1e4 : 1e3'\n[[phase]]\nname = 'b'\nhalo = [1]\n");
  const auto platform = flat_cluster().with("cores", "1").with("latency", "1ns");
  const std::vector runs{app.run("nodes=2000 steps=200")};
  const CostModel costs = bare_costs(platform, runs, {{"cpu.app.a.unit", unit_seconds}});
  // The slow rank never meets an earlier delay, so only one of them counts.
  EXPECT_NEAR(simulate_all(costs, platform, runs, {}).front().seconds, 0.209, 1e-4);
}

TEST(FoldedRanks, WaitsForTheHeaviestOfVeryManyRanks) {
  const InUse app(
      "name = 'app'\n[[phase]]\nname = 'a'\nwork = 'rank == 777 ? 3e6 : 1e6'\n"
      "[[phase]]\nname = 'b'\ncollective = 'barrier'\n");
  const auto platform = flat_cluster().with("cores", "1");
  const std::vector runs{app.run("nodes=20000 steps=10")};
  const Outcome outcome =
      simulate_all(bare_costs(platform, runs, {{"cpu.app.a.unit", unit_seconds}}), platform, runs,
                   {})
          .front();
  EXPECT_TRUE(contains(outcome.method, " of 20000 nodes"));
  EXPECT_NEAR(outcome.seconds, 30, 0.01);
  EXPECT_NEAR(phase_seconds(outcome, "b"), 20, 0.01);
}

void compare_with_the_whole_run(const std::string& kind) {
  SCOPED_TRACE(kind);
  const InUse app(start_text(kind));
  const std::string small = kind == "training"             ? "tokens=64"
                            : kind == "molecular_dynamics" ? "atoms=400000"
                                                           : "side=192";
  for (const auto& [topology, layout] :
       {std::pair{"flat", "nodes=4 ranks_per_node=8 workers_per_node=8"},
        {"fat-tree", "nodes=48 workers_per_node=8"},
        {"torus", "nodes=27 mode=persistent workers_per_node=8"},
        {"dragonfly", "nodes=8 ranks_per_node=4 workers_per_node=4 device=gpu transfer=direct"},
        {"flat", "nodes=9 ranks_per_node=4 workers_per_node=4 device=gpu"}}) {
    const auto platform = platforms::new_platform(
        {{"nodes", "64"}, {"cores", "8"}, {"gpus", "4"}, {"topology", topology}});
    const std::vector runs{app.run(fmt::format("{} {} steps=30", layout, small))};
    const CostModel costs = CostModel::assumed_for(platform);
    const Outcome quick = simulate_all(costs, platform, runs, {}).front();
    const Outcome whole =
        simulate_all(costs, platform, runs, {.operations = std::nullopt, .sharing = Sharing::fair})
            .front();
    // A fit's budget folds the nodes too.
    const Outcome rough =
        simulate_all(costs, platform, runs, {.operations = 8'000, .sharing = Sharing::fair})
            .front();
    EXPECT_NEAR(quick.seconds / whole.seconds, 1, 0.03) << layout << ": " << quick.method;
    EXPECT_NEAR(rough.seconds / whole.seconds, 1, 0.2) << layout << ": " << rough.method;
    EXPECT_NEAR(rough.amounts.messages / whole.amounts.messages, 1, 1e-9) << layout;
    EXPECT_NEAR(rough.amounts.message_bytes / whole.amounts.message_bytes, 1, 1e-4) << layout;
    EXPECT_NEAR(quick.amounts.messages / whole.amounts.messages, 1, 1e-9) << layout;
    EXPECT_NEAR(quick.amounts.message_bytes / whole.amounts.message_bytes, 1, 1e-4) << layout;
  }
}

TEST(Starts, AreFoldedWithLittleError) {
  for (const std::string& kind : start_kinds()) compare_with_the_whole_run(kind);
}

TEST(FoldedRanks, RefusesWhatWouldTakeTooLong) {
  const InUse app(
      "name = 'app'\n[[phase]]\nname = 'a'\nrepeat = 40000\n"
      "[[phase.phase]]\nname = 'b'\nwork = 'rank + 1000 * step'\n");
  EXPECT_TRUE(contains(
      refusal([&] { check_simulable(app.run("nodes=60000 steps=50"), flat_cluster(), {}); }),
      "past the limit"));
}

TEST(FoldedRanks, RefusesWhatNoShortcutGetsRight) {
  const InUse app(
      "name = 'app'\nperiodic = true\n[[phase]]\nname = 'a'\nwork = 'mod(7 * step, ranks) == rank "
      "? "
      "1e5 : 1e4'\n[[phase]]\nname = 'b'\nhalo = [8]\n");
  const auto platform = flat_cluster();
  const std::vector runs{app.run("nodes=2500 ranks_per_node=8 workers_per_node=8 steps=400")};
  EXPECT_TRUE(
      contains(refusal([&] { simulate_all(CostModel::assumed_for(platform), platform, runs, {}); }),
               "ask about fewer steps or ranks"));
}

TEST(FoldedRanks, TheExactEngineLeavesNothingOut) {
  const InUse app("name = 'app'\n" + work + shift + "every = 10\n");
  const std::vector runs{app.run("nodes=2 steps=19")};
  const auto platform = flat_cluster();
  EXPECT_EQ(simulate_all(CostModel::assumed_for(platform), platform, runs, Fidelity::exact(1))
                .front()
                .method,
            "simgrid");
}

TEST(Inventory, CountsAHalosNeighbours) {
  const InUse app(
      "name = 'app'\naxes = 3\nperiodic = [true, false, false]\n"
      "[[phase]]\nname = 'faces'\nhalo = [1, 10, 100]\n"
      "[[phase]]\nname = 'diagonals'\nhalo = [0, 0, 0]\nedges = 1\ncorners = 1000\n");
  const std::vector<PhaseInventory> phases = inventory_of(app.run("nodes=24 grid=4x3x2"));
  // Ordered pairs of neighbours along each axis, and of those with the same place.
  const double x = 8;
  const double y = 4;
  const double z = 2;
  EXPECT_EQ(phases.at(0).message_bytes, x * 3 * 2 + 10 * (4 * y * 2) + 100 * (4 * 3 * z));
  EXPECT_EQ(phases.at(1).message_bytes, x * y * 2 + x * 3 * z + 4 * y * z + 1000 * x * y * z);
  EXPECT_EQ(inventory_of(app.run("nodes=1")).at(0).messages, 0);
}

class Computing : public ::testing::Test {
 protected:
  /// Of a rank for one unit, with all costs assumed.
  double seconds_of(const std::string& settings, const platforms::Platform& platform) const {
    const std::vector runs{app_.run(settings)};
    const Outcome outcome =
        simulate_all(CostModel::assumed_for(platform_), platform, runs, {.seed = std::nullopt})
            .front();
    return outcome.seconds / to_number(column_text(runs.front(), "n")).value();
  }

  const InUse app_{
      "name = 'app'\nmemory = '8 * n'\n[sizes]\nn = 1\n"
      "[[phase]]\nname = 'a'\nwork = 'n'\nbytes_per_unit = 800\nlaunches = 2\n"};
  const platforms::Platform platform_ =
      platforms::new_platform({{"cores", "64"},
                               {"gpus", "1"},
                               {"gpu_model", "h100"},
                               {"node_cache", "64MB"},
                               {"node_memory_bandwidth", "100GBps"}});
};

TEST_F(Computing, SharesTheMemoryUntilItFitsInCache) {
  const double core_seconds = 800 / 20e9;
  const std::string full = " ranks_per_node=64 workers_per_node=64";
  EXPECT_NEAR(seconds_of("n=1e9", platform_) / (core_seconds + 800 / 100e9), 1, 0.01);
  EXPECT_NEAR(seconds_of("n=1e9" + full, platform_) / (core_seconds + 64 * 800 / 100e9), 1, 0.01);
  EXPECT_NEAR(seconds_of("n=2e4" + full, platform_) / core_seconds, 1, 0.01);
  EXPECT_GT(seconds_of("n=2e4" + full, platform_.with("node_cache", "1MB")), 10 * core_seconds);
}

TEST_F(Computing, FollowsAGpusMemoryAndHasAFloor) {
  EXPECT_NEAR(seconds_of("n=1e9 device=gpu", platform_) / (800 / 3.35e12), 1, 0.01);
  EXPECT_NEAR(seconds_of("n=1e9 device=gpu", platform_.with("gpu_model", "h200")) / (800 / 4.8e12),
              1, 0.01);
  EXPECT_NEAR(
      100 * seconds_of("n=100 device=gpu", platform_) / seconds_of("n=1 device=gpu", platform_), 1,
      0.01);
}

TEST(FoldedRanks, RoutesCollideOnlyWhereMostTrafficCrossesAFatTree) {
  const InUse app(
      "name = 'app'\nperiodic = true\n[sizes]\nfar = 1\n[[phase]]\nname = 'b'\nshift = "
      "'far'\nbytes = 1e8\n");
  const auto slowdown = [&](const char* topology, const char* distance) {
    const auto platform = platforms::new_platform({{"nodes", "256"}, {"topology", topology}});
    const std::vector runs{app.run(fmt::format("nodes=256 far={}", distance))};
    CostModel costs = CostModel::assumed_for(platform);
    const double ideal_seconds = simulate_all(costs, platform, runs, {}).front().seconds;
    set_cost(costs, collisions_name, 0.5);
    return simulate_all(costs, platform, runs, {}).front().seconds / ideal_seconds;
  };
  EXPECT_NEAR(slowdown("fat-tree", "128"), 1.5, 0.01);
  // One route out of a switch has nothing to collide with.
  EXPECT_NEAR(slowdown("fat-tree", "1"), 1, 0.01);
  EXPECT_EQ(slowdown("flat", "128"), 1);
}

}  // namespace
}  // namespace orrery::testing
