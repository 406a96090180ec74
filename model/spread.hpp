#pragma once

#include <cmath>
#include <span>

namespace orrery::model {

/// A standard deviation of log time, in two parts: kernels and bytes are steady, overheads are not.
struct Spread {
  double steady = 0;
  double other = 0;

  double at(double steady_share) const {
    return std::hypot(steady * steady_share, other * (1 - steady_share));
  }
};

struct Deviation {
  double log_ratio = 0;
  double steady_share = 0;
};

/// Degrees of freedom of Student's t, which stands for all errors here because runs have outliers.
inline constexpr double error_freedom = 4;

/// Half the width of a 90% interval, in standard deviations.
inline constexpr double interval_deviations = 1.645;

/// Minus the log density of an error of `scales` scales, up to a constant.
inline double robust_loss(double scales) {
  return (error_freedom + 1) / 2 * std::log1p(scales * scales / error_freedom);
}

/// The spread whose 90% interval is that of the likeliest t distribution. Few deviations leave it
/// near `usual`.
Spread spread_of(std::span<const Deviation> deviations, Spread usual);

}  // namespace orrery::model
