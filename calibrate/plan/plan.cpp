#include "calibrate/plan/plan.hpp"

#include <algorithm>

#include "calibrate/campaign/duration.hpp"
#include "calibrate/fit/sampling.hpp"
#include "calibrate/plan/beliefs.hpp"
#include "calibrate/plan/candidates.hpp"

namespace orrery::calibrate {
namespace {

using model::Observation;
using scenarios::Run;

/// A run that takes less than this share off the intervals' log width is not worth proposing.
constexpr double least_gain = 0.001;

struct Choice {
  /// An index into the runs of Beliefs.
  long position;
  PlannedRun planned;
};

std::vector<Run> some_of(std::span<const Run> questions) {
  std::vector<Observation> all;
  for (const Run& run : questions) all.push_back({.run = run});
  std::vector<Run> some;
  for (Observation& each : representative(std::move(all), max_planned_questions))
    some.push_back(std::move(each.run));
  return some;
}

/// Repeatedly takes the affordable run with the highest gain / cost^`thrift`.
std::vector<PlannedRun> chosen_greedily(Beliefs beliefs, std::vector<Choice> choices,
                                        PlanLimits limits, double thrift) {
  std::vector<PlannedRun> chosen;
  for (;;) {
    const double width = beliefs.log_width();
    auto best = choices.end();
    double best_merit = 0;
    for (auto choice = choices.begin(); choice != choices.end(); ++choice) {
      const double gain = width - beliefs.log_width_with(choice->position, limits.repetitions);
      const double merit = gain / std::pow(choice->planned.node_hours, thrift);
      if (choice->planned.node_hours > limits.node_hours || gain < least_gain * width ||
          merit <= best_merit)
        continue;
      best = choice;
      best_merit = merit;
    }
    if (best == choices.end()) return chosen;
    beliefs.measure(best->position, limits.repetitions);
    limits.node_hours -= best->planned.node_hours;
    chosen.push_back(best->planned);
    chosen.back().high_over_low = std::exp(beliefs.log_width());
    choices.erase(best);
  }
}

}  // namespace

double node_hours_of(const Run& run, const Prediction& prediction, int repetitions) {
  return static_cast<double>(run.all_nodes()) * repetitions *
         (launch_seconds + prediction.high_seconds) / 3600;
}

Plan plan(Posterior& posterior, const platforms::Platform& platform, std::span<const Run> questions,
          const PlanLimits& limits, const model::Fidelity& fidelity) {
  const Model& model = posterior.model;
  std::vector<Run> runs = some_of(questions);
  const std::size_t question_count = runs.size();
  std::vector<Prediction> predictions = posterior.predict(platform, runs, fidelity);
  const std::vector<Run> candidates = candidates_for(model, runs, predictions, limits.max_nodes);
  std::vector<Prediction> expected = posterior.predict(model.platform, candidates, fidelity);
  std::vector<Choice> choices;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (!expected[i].fits.value_or(true)) continue;
    choices.push_back(
        {std::ssize(runs),
         {candidates[i], node_hours_of(candidates[i], expected[i], limits.repetitions)}});
    runs.push_back(candidates[i]);
    predictions.push_back(std::move(expected[i]));
  }
  const Beliefs beliefs(posterior, runs, predictions, question_count);
  Plan best{std::exp(beliefs.log_width())};
  const auto cost = [](const Choice& choice) { return choice.planned.node_hours; };
  if (!choices.empty()) best.least_node_hours = cost(std::ranges::min(choices, {}, cost));
  // By gain alone, one large run may take the whole budget; by gain over cost, small ones may leave
  // too little for it.
  for (const double thrift : {0.0, 0.5, 1.0}) {
    std::vector<PlannedRun> chosen = chosen_greedily(beliefs, choices, limits, thrift);
    if (chosen.empty()) continue;
    if (best.runs.empty() || chosen.back().high_over_low < best.runs.back().high_over_low)
      best.runs = std::move(chosen);
  }
  return best;
}

}  // namespace orrery::calibrate
