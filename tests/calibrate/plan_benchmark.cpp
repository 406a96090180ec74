// Compares plans with random runs on 200 synthetic machines, for several limits.

#include "tests/calibrate/plan_trial.hpp"

int main() {
  fmt::print("max_nodes  node_hours  wins  width_over_random  width_over_expected\n");
  for (const orrery::calibrate::PlanLimits limits :
       {orrery::calibrate::PlanLimits{4, 0.01}, {8, 0.01}, {8, 0.02}, {8, 0.05}}) {
    const auto [wins, over_random, over_expected] = orrery::testing::score_plans(200, limits);
    fmt::print("{:9}  {:10}  {:3.0f}%  {:17.2f}  {:19.2f}\n", limits.max_nodes, limits.node_hours,
               100 * wins, over_random, over_expected);
  }
}
