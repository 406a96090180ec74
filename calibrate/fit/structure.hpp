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

/// A straight piece of time over size.
struct Segment {
  double from_size;
  double intercept_seconds;
  double slope_seconds;
};

/// The fewest pieces that explain the times, by relative error. `points` ascend in size.
std::vector<Segment> fit_segments(std::span<const SizedTime> points);

/// Sets the breakpoints of message costs and the eager limit, from one-way messages.
void find_message_breaks(std::span<const Observation> observations, model::CostModel& costs);

/// Sets the width of each parallel kernel's stairs, where its times show them.
void find_kernel_tiles(std::span<const Observation> observations, model::CostModel& costs);

}  // namespace orrery::calibrate
