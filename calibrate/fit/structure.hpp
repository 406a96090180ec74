#pragma once

#include <span>
#include <vector>

#include "calibrate/fit/observations.hpp"

// The sizes at which costs change their form. They are found from probes, before any cost is
// refined.

namespace orrery::calibrate {

struct SizedTime {
  double size;
  double seconds;
};

/// One linear piece of time as a function of size.
struct Segment {
  double from_size;
  double intercept_seconds;
  double slope_seconds;
};

/// The fewest linear pieces that explain the times, by relative error. `points` ascend in size.
std::vector<Segment> fit_segments(std::span<const SizedTime> points);

/// Sets the breakpoints of message costs and the eager limit, from one-way messages.
void find_message_breaks(std::span<const Observation> observations, model::CostModel& costs);

/// Sets each parallel kernel's tile, the step width, where its time rises with size as a staircase.
void find_kernel_tiles(std::span<const Observation> observations, model::CostModel& costs);

}  // namespace orrery::calibrate
