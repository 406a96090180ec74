#pragma once

#include <cmath>
#include <span>

#include "model/model.hpp"

namespace orrery::calibrate {

using model::ErrorScale;

struct Deviation {
  double log_ratio = 0;
  double throughput_share = 0;
  /// Of the part of it that has a known cause, and so is left out of the scale.
  double known_sd = 0;
};

/// Times that differ by less than this factor are not worth a warning.
inline constexpr double notable_ratio = 1.25;

/// Degrees of freedom of Student's t, which stands for all errors here because runs have outliers.
inline constexpr double error_freedom = 4;

/// Half the width of a 90% interval: in standard deviations, and in the scales of that t.
inline constexpr double interval_deviations = 1.645;
inline constexpr double interval_scales = 2.132;

/// Minus the log density of an error of `scales` scales, up to a constant.
inline double robust_loss(double scales) {
  return (error_freedom + 1) / 2 * std::log1p(scales * scales / error_freedom);
}

/// The scale whose 90% interval is that of the likeliest t distribution. Few deviations leave it
/// near `usual`. Of residuals, only `free_share` is left once a fit has had its parameters.
ErrorScale fit_error_scale(std::span<const Deviation> deviations, ErrorScale usual,
                           double free_share = 1);

}  // namespace orrery::calibrate
