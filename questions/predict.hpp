#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "calibrate/fit/draws.hpp"
#include "calibrate/fit/estimate.hpp"
#include "calibrate/fit/residuals.hpp"
#include "model/model.hpp"
#include "model/simulation/simulate.hpp"
#include "questions/consumption.hpp"

namespace orrery::model {

/// A rank's mean time in one phase, or in several whose names are joined by " + ".
struct PhaseShare {
  std::string name;
  double seconds = 0;
};

struct Prediction {
  /// The median, and a 90% interval for one run.
  double seconds = 0;
  double low_seconds = 0;
  double high_seconds = 0;
  /// seconds / outcome.seconds: the residual carried over from similar measured runs, and the
  /// unexplained time.
  double correction = 1;
  Basis basis = Basis::fitted;
  /// Whether its data fits into memory; empty if that is unknown.
  std::optional<bool> fits;
  calibrate::Evidence evidence;
  Outcome outcome;
  /// The phases of a described application. They do not overlap, and exclude the run's start-up and
  /// the time between the end of the mean rank and that of the last.
  std::vector<PhaseShare> phases;
  Consumption consumption;
  /// Whether it comes from a shorter simulation than was asked for. See screening.hpp.
  bool is_rough = false;
  /// For each random draw of the costs, log(time with that draw / outcome.seconds).
  std::vector<float> cost_draws;
  /// Warnings do not name the run, so that a sweep can print each only once.
  std::vector<std::string> warnings;

  /// Empty if the platform states no watts or no price.
  std::optional<calibrate::Estimate> estimate_of(Quantity quantity) const {
    const std::optional<Rate>& rate = consumption[quantity];
    if (!rate) return std::nullopt;
    return calibrate::Estimate{seconds, low_seconds, high_seconds}.times(rate->per_second,
                                                                         rate->log_sd);
  }

  void worsen_basis(Basis at_best) { basis = std::max(basis, at_best); }
};

/// The prefix of the warning that names an assumed parameter.
inline constexpr std::string_view assumed_parameter_warning = "rests on an assumed parameter: ";

/// A model fitted on runs without a `program` applies to any program, so this clears the run's.
scenarios::Run as_modelled(const Model& model, scenarios::Run run);

/// An outcome with its correction, interval and basis.
Prediction prediction_from(const Model& model, calibrate::Draws& draws, const scenarios::Run& run,
                           const calibrate::Evidence& evidence, Outcome outcome);

/// The fidelity with which `predict` simulates that model.
Fidelity fidelity_for(const Model& model, Fidelity fidelity);

/// Refuses at once, with an InputError, a run that cannot be predicted.
void check_question(const Model& model, const platforms::Platform& platform,
                    const scenarios::Run& run, const Fidelity& fidelity = {});

/// One prediction for each run, in order. `platform` is the model's, or a changed one.
std::vector<Prediction> predict(const Model& model, const platforms::Platform& platform,
                                std::span<const scenarios::Run> runs,
                                const Fidelity& fidelity = {});

}  // namespace orrery::model
