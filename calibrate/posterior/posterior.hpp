#pragma once

#include <span>

#include "calibrate/fit/limits.hpp"
#include "calibrate/fit/trust.hpp"
#include "calibrate/posterior/prediction.hpp"

namespace orrery::calibrate {

/// Refuses at once, with an InputError, a run that cannot be predicted.
void check_question(const Model& model, const platforms::Platform& platform,
                    const scenarios::Run& run, const model::Fidelity& fidelity = {});

/// A model with its statistics, which are built once and turn simulations into predictions. The
/// model must outlive it. No answer depends on what was asked before.
class Posterior {
 public:
  explicit Posterior(const Model& fitted) : model(fitted) {}

  /// One prediction for each run, in order. `platform` is the model's, or a changed one.
  std::vector<Prediction> predict(const platforms::Platform& platform,
                                  std::span<const scenarios::Run> runs,
                                  const model::Fidelity& fidelity = {});

  /// The simulations alone, of runs that have been checked.
  std::vector<model::Outcome> simulate(const platforms::Platform& platform,
                                       std::span<const scenarios::Run> runs,
                                       model::Fidelity fidelity) const;

  /// The second's time divided by the first's. It is estimated from paired draws, so that the
  /// uncertainty which both share cancels.
  Estimate ratio(const Candidate& first, const Candidate& second);

  const Model& model;
  Draws draws{model};
  Residuals residuals{model};

 private:
  std::vector<double> seconds_as_measured(const platforms::Platform& platform,
                                          std::span<const scenarios::Run> runs,
                                          std::span<const model::Outcome> outcomes,
                                          const model::Fidelity& fidelity);
  Prediction assess(const platforms::Platform& platform, const scenarios::Run& run,
                    model::Outcome outcome, double seconds_as_measured);

  Trust trust_{model};
  Limits limits_{model};
  /// That of the platform which was asked about last.
  std::optional<model::Accountant> accountant_;
};

/// For a model that is asked only once.
inline std::vector<Prediction> predict(const Model& model, const platforms::Platform& platform,
                                       std::span<const scenarios::Run> runs,
                                       const model::Fidelity& fidelity = {}) {
  return Posterior(model).predict(platform, runs, fidelity);
}

}  // namespace orrery::calibrate
