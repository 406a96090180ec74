#pragma once

#include <vector>

#include "calibrate/fit/observations.hpp"

namespace orrery::calibrate {

/// More different runs than this are thinned evenly, and so are more repetitions of one.
inline constexpr std::size_t max_fitted_runs = 2000;
inline constexpr std::size_t max_fitted_repetitions = 50;

struct FitOptions {
  /// The fit looks for no other algorithms for their collectives.
  scenarios::Rules rules{};
  /// The platform's settings to estimate as well: scatter, traffic or both.
  std::vector<std::string> estimated{};
  /// Those of a calibrated machine, which the fit starts from and takes as its priors.
  std::optional<model::CostModel> machine_costs{};
};

/// Fits the costs that the observations identify; the others keep their defaults.
model::Model fit(std::vector<Observation> observations, const platforms::Platform& platform,
                 const FitOptions& options = {});

}  // namespace orrery::calibrate
