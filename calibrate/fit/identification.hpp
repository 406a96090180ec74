#pragma once

#include "calibrate/fit/least_squares.hpp"

namespace orrery::calibrate {

/// Fixes at its prior mean each of the first `cost_count` unknowns that the data barely constrain.
void hold_unidentified(Problem& problem, std::vector<double>& point, std::size_t cost_count);

/// A normal prior with the median and the lower tail of `prior` truncated above at `bound`.
Prior prior_below(const Prior& prior, double bound);

}  // namespace orrery::calibrate
