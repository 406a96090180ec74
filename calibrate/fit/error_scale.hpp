#pragma once

#include <cmath>
#include <span>

#include "model/model.hpp"

namespace orrery::calibrate {

using model::ErrorScale;

struct Deviation {
  double log_ratio = 0;
  double throughput_share = 0;
};

/// Degrees of freedom of Student's t, which stands for all errors here because runs have outliers.
inline constexpr double error_freedom = 4;

/// Half the width of a 90% interval, in standard deviations.
inline constexpr double interval_deviations = 1.645;

/// Minus the log density of an error of `scales` scales, up to a constant.
inline double robust_loss(double scales) {
  return (error_freedom + 1) / 2 * std::log1p(scales * scales / error_freedom);
}

/// The scale whose 90% interval is that of the likeliest t distribution. Few deviations leave it
/// near `usual`.
ErrorScale fit_error_scale(std::span<const Deviation> deviations, ErrorScale usual);

}  // namespace orrery::calibrate
