#pragma once

#include "calibrate/fit/least_squares.hpp"

namespace orrery::calibrate {

/// Holds each of the first `cost_count` unknowns that the equations say little about, and moves it
/// back to its prior.
void hold_unidentified(Problem& problem, std::vector<double>& point, std::size_t cost_count);

/// With the median and the lower tail of the part of a prior that lies below `bound`.
Prior prior_below(const Prior& prior, double bound);

}  // namespace orrery::calibrate
