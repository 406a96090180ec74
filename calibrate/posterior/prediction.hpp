#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "calibrate/fit/estimate.hpp"
#include "calibrate/fit/residuals.hpp"
#include "model/consumption.hpp"
#include "model/simulation/simulate.hpp"

namespace orrery::calibrate {

using model::Basis;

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
  Evidence evidence;
  model::Outcome outcome;
  /// The phases of a described application. They do not overlap, and exclude the run's start-up and
  /// the time between the end of the mean rank and that of the last.
  std::vector<PhaseShare> phases;
  model::Consumption consumption;
  /// Whether it comes from a shorter simulation than was asked for. `advise` makes such.
  bool is_rough = false;
  /// For each random draw of the costs, log(time with that draw / outcome.seconds).
  std::vector<float> cost_draws;
  /// Warnings do not name the run, so that a sweep can print each only once.
  std::vector<std::string> warnings;

  /// Empty if the platform states no watts or no price.
  std::optional<Estimate> estimate_of(model::Quantity quantity) const {
    const std::optional<model::Rate>& rate = consumption[quantity];
    if (!rate) return std::nullopt;
    return Estimate{seconds, low_seconds, high_seconds}.times(rate->per_second, rate->log_sd);
  }

  void worsen_basis(Basis at_best) { basis = std::max(basis, at_best); }
};

/// The prefix of the warning that names an assumed parameter.
inline constexpr std::string_view assumed_parameter_warning = "rests on an assumed parameter: ";

/// One way to run a problem. The prediction and the platform must outlive it.
struct Candidate {
  scenarios::Run run;
  const Prediction* prediction = nullptr;
  const platforms::Platform* platform = nullptr;
};

}  // namespace orrery::calibrate
