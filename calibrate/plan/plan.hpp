#pragma once

#include <span>
#include <vector>

#include "calibrate/posterior/posterior.hpp"

namespace orrery::calibrate {

/// A plan is made for at most this many of a question's runs.
inline constexpr std::size_t max_planned_questions = 12;

struct PlanLimits {
  long max_nodes = 1;
  double node_hours = 0;
  int repetitions = 3;
};

struct PlannedRun {
  scenarios::Run run;
  /// The cost of all its repetitions, if each takes as long as the top of its interval.
  double node_hours = 0;
  /// The intervals' expected high / low once this run and those before it are measured and fitted.
  double high_over_low = 1;
};

struct Plan {
  /// The geometric mean of high / low of the questions' intervals, before any new run.
  double high_over_low = 1;
  std::vector<PlannedRun> runs{};
  /// The cost of the cheapest candidate run, or 0 if there was none.
  double least_node_hours = 0;
};

double node_hours_of(const scenarios::Run& run, const Prediction& prediction, int repetitions);

/// Chooses the runs on the model's platform that would narrow the questions' intervals most.
/// `platform` is the one that the questions ask about.
Plan plan(Posterior& posterior, const platforms::Platform& platform,
          std::span<const scenarios::Run> questions, const PlanLimits& limits,
          const model::Fidelity& fidelity = {});

}  // namespace orrery::calibrate
