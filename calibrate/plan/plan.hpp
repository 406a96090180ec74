#pragma once

#include <span>
#include <vector>

#include "model/questions/predict.hpp"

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
  /// Of all its repetitions, if each takes as long as the top of its interval.
  double node_hours = 0;
  /// Expected once it and the runs before it are measured and fitted.
  double high_over_low = 1;
};

struct Plan {
  /// Of the questions' intervals today, as a geometric mean.
  double high_over_low = 1;
  std::vector<PlannedRun> runs{};
  /// Of the cheapest run that there was to choose from, or 0 for none.
  double least_node_hours = 0;
};

double node_hours_of(const scenarios::Run& run, const model::Prediction& prediction,
                     int repetitions);

/// The runs on the model's platform that would narrow the intervals of the questions most.
/// `platform` is the one that those ask about.
Plan plan(const model::Model& model, const platforms::Platform& platform,
          std::span<const scenarios::Run> questions, const PlanLimits& limits,
          const model::Fidelity& fidelity = {});

}  // namespace orrery::calibrate
