#pragma once

#include "calibrate/infer/slots.hpp"

namespace orrery::calibrate::infer {

/// The name of every computing phase, and the time of one unit of their work.
inline constexpr std::string_view computing_name = "computing";
inline constexpr double seconds_a_unit = 1e-6;

/// An application file's text, from its `format` key on. `places` has each run's sizes and grid
/// sides, largest run first. Throws InputError if an important message size follows no formula.
std::string description_text(const std::string& name, std::span<const SteppedRun> runs,
                             const Arrangement& arrangement, std::span<const Sample> places,
                             std::vector<std::string>& warnings);

}  // namespace orrery::calibrate::infer
