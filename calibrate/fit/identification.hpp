#pragma once

#include "calibrate/fit/least_squares.hpp"

namespace orrery::calibrate {

/// Holds each unknown that the equations say little about, and moves it back to its prior.
void hold_unidentified(Problem& problem, std::vector<double>& point);

}  // namespace orrery::calibrate
