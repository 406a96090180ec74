#pragma once

#include "calibrate/infer/slots.hpp"

// Communication that fits no pattern is described by its longest chains, and by how those grow.

namespace orrery::calibrate::infer {

/// The factors on the irregular bytes of the start-up and of the steps.
inline constexpr std::array load_names{"start_up_load", "load"};

/// Pieces of an application file.
struct Irregular {
  std::string lets;
  std::string in_steps;
  std::string in_start_up;
  /// The functions that the steps' phases come from.
  std::vector<std::string> callers;
};

/// Describes all that the runs' own `actions` leave. `runs` come largest first, and `places` has
/// each one's sizes and sides.
Irregular describe_irregular(std::span<const SteppedRun> runs, std::span<const Sample> places);

/// Names a phase after the calling function, if that name is known and is a short identifier.
std::string phase_name(const recording::Site& site, std::string_view otherwise);

}  // namespace orrery::calibrate::infer
