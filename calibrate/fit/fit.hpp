#pragma once

#include <vector>

#include "calibrate/fit/observations.hpp"

namespace orrery::calibrate {

/// Limits on distinct runs, and on repetitions of one run. Larger inputs are sampled evenly.
inline constexpr std::size_t max_fitted_runs = 2000;
inline constexpr std::size_t max_fitted_repetitions = 50;

struct FitOptions {
  /// Fixed algorithm rules: the fit does not search for others for the collectives they cover.
  scenarios::Rules rules{};
  /// The platform's settings to estimate as well: scatter, traffic or both.
  std::vector<std::string> estimated{};
  /// A calibrated machine's costs, used as the fit's starting point and priors.
  std::optional<model::CostModel> machine_costs{};
};

/// Fits the costs that the observations identify; the others keep their defaults.
model::Model fit(std::vector<Observation> observations, const platforms::Platform& platform,
                 const FitOptions& options = {});

}  // namespace orrery::calibrate
