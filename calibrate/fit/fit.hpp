#pragma once

#include <vector>

#include "calibrate/fit/observations.hpp"

namespace orrery::calibrate {

/// More different runs than this are thinned evenly, and so are more repetitions of one.
inline constexpr std::size_t max_fitted_runs = 2000;
inline constexpr std::size_t max_fitted_repetitions = 50;

/// Fits the costs that the observations identify; the others keep their defaults.
model::Model fit(std::vector<Observation> observations, const platforms::Platform& platform);

}  // namespace orrery::calibrate
