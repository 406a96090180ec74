#pragma once

#include <cmath>

#include "calibrate/fit/error_scale.hpp"

namespace orrery::calibrate {

/// A median, and the ends of its 90% interval.
struct Estimate {
  double value = 1;
  double low = 1;
  double high = 1;

  /// Multiplies by a factor whose own error, `log_sd`, is independent of this estimate's.
  Estimate times(double factor, double log_sd = 0) const {
    const double margin = interval_deviations * log_sd;
    return {factor * value, factor * value * std::exp(-std::hypot(std::log(value / low), margin)),
            factor * value * std::exp(std::hypot(std::log(high / value), margin))};
  }
};

}  // namespace orrery::calibrate
