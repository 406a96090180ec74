#pragma once

#include <algorithm>

#include "calibrate/plan/plan.hpp"
#include "support/statistics.hpp"
#include "tests/calibrate/synthetic_machine.hpp"

namespace orrery::testing {

/// A machine that was measured on one node and on two, and a question about 32.
class PlanTrial {
 public:
  using Runs = std::vector<scenarios::Run>;

  PlanTrial(unsigned seed, calibrate::PlanLimits limits) : limits_(limits), machine_(seed) {
    for (const long nodes : {1, 1, 2}) {
      known_.push_back(
          machine_.measure(SyntheticMachine::nbody(nodes, machine_.between(30e3, 300e3))));
    }
    model_ = calibrate::fit(known_, machine_.platform());
  }

  calibrate::Plan plan() const {
    calibrate::Posterior posterior(model_);
    return calibrate::plan(posterior, model_.platform, asked_, limits_);
  }

  /// Of any size and node count, as far as the budget goes.
  Runs random_runs() {
    Runs drawn;
    for (int i = 0; i < 40; ++i) {
      const double nodes = machine_.between(0.5, static_cast<double>(limits_.max_nodes) + 0.5);
      drawn.push_back(SyntheticMachine::nbody(std::lround(nodes), machine_.between(1e4, 1e6)));
    }
    const auto expected = calibrate::predict(model_, model_.platform, drawn);
    Runs runs;
    double left = limits_.node_hours;
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      const double cost = calibrate::node_hours_of(drawn[i], expected[i], limits_.repetitions);
      if (cost > left) continue;
      left -= cost;
      runs.push_back(drawn[i]);
    }
    return runs;
  }

  /// The log of high over low, once these are measured and fitted too.
  double width_after(const Runs& runs) {
    std::vector<calibrate::Observation> all = known_;
    for (const scenarios::Run& run : runs)
      all.push_back(machine_.measure(run, limits_.repetitions));
    const model::Model model = calibrate::fit(all, machine_.platform());
    const calibrate::Prediction answer = calibrate::predict(model, model.platform, asked_).front();
    return std::log(answer.high_seconds / answer.low_seconds);
  }

 private:
  calibrate::PlanLimits limits_;
  SyntheticMachine machine_;
  std::vector<calibrate::Observation> known_;
  model::Model model_{machine_.platform()};
  Runs asked_{SyntheticMachine::nbody(32, machine_.between(1e5, 1e6))};
};

struct PlanScore {
  /// The share of trials in which the plan left a narrower interval than random runs.
  double wins = 0;
  /// Medians of the plan's log width over that of random runs, and over the one that it expected.
  double over_random = 0;
  double over_expected = 0;
};

inline PlanScore score_plans(unsigned trials, const calibrate::PlanLimits& limits) {
  std::vector<double> over_random;
  std::vector<double> over_expected;
  for (unsigned seed = 0; seed < trials; ++seed) {
    PlanTrial trial(seed, limits);
    const calibrate::Plan plan = trial.plan();
    PlanTrial::Runs runs;
    for (const calibrate::PlannedRun& planned : plan.runs) runs.push_back(planned.run);
    const double width = trial.width_after(runs);
    over_random.push_back(width / trial.width_after(trial.random_runs()));
    over_expected.push_back(
        width / std::log(runs.empty() ? plan.high_over_low : plan.runs.back().high_over_low));
  }
  const auto wins = std::ranges::count_if(over_random, [](double ratio) { return ratio < 1; });
  return {static_cast<double>(wins) / trials, median(over_random), median(over_expected)};
}

}  // namespace orrery::testing
