#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "calibrate/fit/draws.hpp"
#include "calibrate/fit/residuals.hpp"
#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::model {

/// What a prediction rests on, from best to worst.
enum class Basis : std::uint8_t { fitted, extrapolated, assumed };
inline constexpr std::array<std::string_view, 3> basis_names{"fitted", "extrapolated", "assumed"};

inline std::string_view name_of(Basis basis) {
  return basis_names[static_cast<std::size_t>(basis)];
}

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
  /// seconds / outcome.seconds: the residual carried over from similar measured runs, and the drift
  /// past them.
  double correction = 1;
  Basis basis = Basis::fitted;
  /// Whether its data fits into memory; nothing where that is unknown.
  std::optional<bool> fits;
  calibrate::Evidence evidence;
  Outcome outcome;
  /// Of a described application. They overlap nowhere, and leave out the run's start and the time
  /// for which the mean rank has ended before the last.
  std::vector<PhaseShare> phases;
  /// They name no run, so that a sweep can say each once.
  std::vector<std::string> warnings;

  void worsen_basis(Basis at_best) { basis = std::max(basis, at_best); }
};

/// An outcome with its correction, interval and basis.
Prediction prediction_from(const Model& model, calibrate::Draws& draws, const scenarios::Run& run,
                           const calibrate::Evidence& evidence, Outcome outcome);

/// The one with which `predict` simulates that model.
Fidelity fidelity_for(const Model& model, Fidelity fidelity);

/// Refuses at once, with an InputError, a run that cannot be predicted.
void check_question(const Model& model, const platforms::Platform& platform,
                    const scenarios::Run& run, const Fidelity& fidelity = {});

/// One prediction for each run, in order. `platform` is the model's, or a changed one.
std::vector<Prediction> predict(const Model& model, const platforms::Platform& platform,
                                std::span<const scenarios::Run> runs,
                                const Fidelity& fidelity = {});

}  // namespace orrery::model
