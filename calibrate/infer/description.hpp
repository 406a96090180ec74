#pragma once

#include "calibrate/infer/slots.hpp"

namespace orrery::calibrate::infer {

/// The name of every computing phase, and the time of one unit of their work.
inline constexpr std::string_view computing_name = "computing";
inline constexpr double seconds_a_unit = 1e-6;

struct Written {
  /// The pieces of an application file.
  std::string keys{};
  std::string requirements{};
  std::string sizes_and_lets{};
  std::string phases{};
  Findings findings{};
  /// In the order of load_names. Each is empty if its part has no irregular traffic.
  std::array<std::optional<double>, 2> loads{};

  /// All that follows the keys and the requirements.
  std::string tables() const;
};

/// `places` has each run's sizes and grid sides, largest run first. If there are misfits, only the
/// findings are written.
Written write_description(std::span<const SteppedRun> runs, const Arrangement& arrangement,
                          std::span<const Sample> places);

}  // namespace orrery::calibrate::infer
