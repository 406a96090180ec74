#pragma once

#include <cmath>
#include <span>

#include "model/model.hpp"
#include "support/statistics.hpp"

namespace orrery::calibrate {

using model::ErrorScale;

struct Deviation {
  double log_ratio = 0;
  double throughput_share = 0;
  /// The standard deviation of the part with a known cause, which is left out of the fitted scale.
  double known_sd = 0;
};

/// Times that differ by less than this factor are not worth a warning.
inline constexpr double notable_ratio = 1.25;

/// Degrees of freedom of Student's t, which models all errors here because runs have outliers.
inline constexpr double error_freedom = 4;

/// The half-width of a 90% interval in scale units of that t.
inline constexpr double interval_scales = 2.132;

/// The negative log density of Student's t, up to a constant, for an error in scale units.
inline double robust_loss(double scales) {
  return (error_freedom + 1) / 2 * std::log1p(scales * scales / error_freedom);
}

/// Fits a t distribution, and returns the standard deviations that give the same 90% interval.
/// `usual` is the prior. For a fit's residuals, `free_share` is degrees of freedom over runs.
ErrorScale fit_error_scale(std::span<const Deviation> deviations, ErrorScale usual,
                           double free_share = 1);

}  // namespace orrery::calibrate
