#pragma once

#include <map>

#include "calibrate/infer/actions.hpp"

namespace orrery::calibrate::infer {

/// In which steps something happens.
struct Cadence {
  long every = 1;
  /// Inverts `every`: it happens in all steps but those.
  bool except = false;

  double visits_a_step() const {
    const double share = 1 / static_cast<double>(every);
    return except ? 1 - share : share;
  }

  auto operator<=>(const Cadence&) const = default;
};

struct StepSite {
  Cadence cadence;
  /// The number of steps in which it is called.
  double visits = 0;
};

/// A recording's main loop, without the set-up before it and the clean-up after it.
struct SteppedRun {
  const Recording* recording = nullptr;
  long steps = 0;
  /// By rank.
  std::vector<Actions> actions{};
  /// Keyed by the recording's site numbers.
  std::map<std::int32_t, StepSite> sites{};
  /// The mean rank's computing; then the job's time as measured, and with instantaneous messages.
  double computing_seconds = 0;
  double wall_seconds = 0;
  double ideal_seconds = 0;
  /// The part of the computing that lies between one site's messages to different ranks.
  double packing_seconds = 0;

  /// The loop's share of all the computing in the recording.
  double computing_share() const {
    return computing_seconds * static_cast<double>(actions.size()) /
           recording->totals.computing_seconds;
  }
};

/// A program may have nested loops, and then either could be called its step.
enum class StepLength : std::uint8_t {
  /// The shortest stretch of calls that most of the run repeats.
  shortest,
  /// From one call to the next of the most frequent collective, or of the rarest.
  between_collectives,
  between_rare_collectives
};

/// A recorded size named `steps` fixes the number of steps. Throws InputError if nothing repeats.
SteppedRun find_steps(const Recording& recording, const std::vector<Actions>& actions,
                      StepLength length);

/// Gives nearly equal cadences the same period in all runs: the first that is found.
void align_cadences(std::vector<SteppedRun>& runs);

}  // namespace orrery::calibrate::infer
