#include "tests/calibrate/plan_trial.hpp"
#include "tests/harness.hpp"

namespace orrery::testing {
namespace {

TEST(Plan, KeepsToItsNodesAndItsBudget) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const calibrate::PlanLimits limits{.max_nodes = 1 + seed, .node_hours = 0.003 * (1 + seed)};
    const calibrate::Plan plan = PlanTrial(seed, limits).plan();
    EXPECT_FALSE(plan.runs.empty());
    double node_hours = 0;
    double high_over_low = plan.high_over_low;
    for (const calibrate::PlannedRun& planned : plan.runs) {
      EXPECT_LE(planned.run.nodes, limits.max_nodes);
      EXPECT_LT(planned.high_over_low, std::exchange(high_over_low, planned.high_over_low));
      node_hours += planned.node_hours;
    }
    EXPECT_LE(node_hours, limits.node_hours);
  }
}

// With a larger budget random runs catch up, which plan_benchmark shows.
TEST(Plan, NarrowsTheIntervalMoreThanRandomRunsDoOnASmallBudget) {
  const PlanScore score = score_plans(100, {.max_nodes = 8, .node_hours = 0.01});
  EXPECT_GE(score.wins, 0.8);
  EXPECT_NEAR(std::log(score.over_expected), 0, std::log(1.5));
}

}  // namespace
}  // namespace orrery::testing
