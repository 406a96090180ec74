#pragma once

#include <optional>

#include "scenarios/recording/recording.hpp"

namespace orrery::recording {

inline constexpr long least_steps = 4;

/// The phase that has all the time outside the steps, in a replay and in an inferred file.
inline constexpr const char* start_up_name = "start_up";

/// Where the time loop lies among one rank's events. All is empty for a rank that has none.
struct RankLoop {
  std::int32_t first = 0;
  std::int32_t last = none;
  /// For each step, an event that is at the same point of it.
  std::vector<std::int32_t> ticks{};

  bool holds(std::int32_t event) const { return event >= first && event <= last; }

  /// Whether it is in the one step fewer that follow the first, which often has set-up of its own.
  bool is_in_later_steps(std::int32_t event) const {
    return !ticks.empty() && event > ticks.front() && event <= ticks.back();
  }

  long step_of(std::int32_t event) const;
};

/// A program's time loop. All that is not its steps is start-up, and that includes the clean-up.
struct Loop {
  long steps = 0;
  /// The rank whose calls it was found in.
  long rank = 0;
  std::vector<RankLoop> ranks{};
  /// If a solver inside the step iterates a varying number of times: the mean for a step.
  std::optional<double> iterations{};
  /// The hash of the site that ticks on that rank.
  std::uint64_t site = 0;
};

/// A program may have nested loops, and then either could be called its step.
enum class StepLength : std::uint8_t {
  /// The shortest stretch of calls that most of the loop repeats, or one that holds a whole solve.
  shortest,
  /// From one call to the next of the most frequent collective, or of the rarest.
  between_collectives,
  between_rare_collectives
};

/// A recorded size named `steps` fixes the number of steps. Of several loops, the one that `like`
/// has in another recording is preferred. Returns nullopt if no loop that computes goes round
/// `least_steps` times.
std::optional<Loop> find_loop(const Recording& recording, StepLength length = StepLength::shortest,
                              const Loop* like = nullptr);

}  // namespace orrery::recording
