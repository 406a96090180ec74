#include "questions/screening.hpp"

#include "questions/advise.hpp"
#include "scenarios/table/columns.hpp"

namespace orrery::model {
namespace {

/// The share of the time that a short simulation gets right, since all steps and rounds compute
/// alike.
double computing_share(const Outcome& outcome) {
  return (outcome.part_seconds[static_cast<std::size_t>(Part::kernel)] +
          outcome.part_seconds[static_cast<std::size_t>(Part::underfill)]) /
         outcome.seconds;
}

}  // namespace

std::vector<Prediction> screen(const Model& model, const platforms::Platform& platform,
                               std::span<const scenarios::Run> runs, const Fidelity& fidelity) {
  Fidelity rough = fidelity;
  rough.operations = 4'000;
  rough.sharing = Sharing::fair;
  std::vector<Prediction> predictions = predict(model, platform, runs, rough);
  const auto rivalry_of = [](const scenarios::Run& run) {
    return std::pair(describe(problem_of(run)), run.runtime);
  };
  // For each problem and runtime, the lowest upper bound on the time at each node count.
  std::map<std::pair<std::string, scenarios::Runtime>, std::map<long, double>> bounds;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    predictions[i].is_rough = true;
    if (!predictions[i].fits.value_or(true)) continue;
    double& seconds =
        bounds[rivalry_of(runs[i])].try_emplace(runs[i].nodes, INFINITY).first->second;
    seconds = std::min(seconds, predictions[i].high_seconds);
  }
  refine(model, platform, runs, fidelity, predictions, [&](const Prediction& prediction) {
    // Assume that a short simulation gets the non-computing time right within a factor of 2.
    const double doubtful_share = (1 - computing_share(prediction.outcome)) / 2;
    const scenarios::Run& run = runs[&prediction - predictions.data()];
    const auto beats_it = [&](const auto& rival) {
      return rival.first <= run.nodes && rival.second < (1 - doubtful_share) * prediction.seconds;
    };
    return doubtful_share > indifference - 1 &&
           std::ranges::none_of(bounds[rivalry_of(run)], beats_it);
  });
  return predictions;
}

bool refine(const Model& model, const platforms::Platform& platform,
            std::span<const scenarios::Run> runs, const Fidelity& fidelity,
            std::vector<Prediction>& predictions,
            const std::function<bool(const Prediction&)>& is_wanted) {
  std::vector<std::size_t> positions;
  std::vector<scenarios::Run> wanted;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!predictions[i].is_rough || !is_wanted(predictions[i])) continue;
    positions.push_back(i);
    wanted.push_back(runs[i]);
  }
  if (wanted.empty()) return false;
  for (std::size_t i = 0; Prediction & full : predict(model, platform, wanted, fidelity))
    predictions[positions[i++]] = std::move(full);
  return true;
}

}  // namespace orrery::model
