#pragma once

#include "calibrate/infer/slots.hpp"

namespace orrery::calibrate::infer {

/// The name of every computing phase, and the time of one unit of their work.
inline constexpr std::string_view computing_name = "computing";
inline constexpr double seconds_a_unit = 1e-6;

struct Written {
  /// An application file's keys and conditions, and then its tables.
  std::string keys;
  std::string requirements;
  std::string tables;
  Findings findings;
};

/// `places` has each run's sizes and grid sides, largest run first. If there are misfits, only the
/// findings are written.
Written write_description(std::span<const SteppedRun> runs, const Arrangement& arrangement,
                          std::span<const Sample> places);

}  // namespace orrery::calibrate::infer
