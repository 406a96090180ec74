#pragma once

#include <map>

#include "calibrate/infer/actions.hpp"

namespace orrery::calibrate::infer {

/// In which steps something happens.
struct Cadence {
  long every = 1;
  /// In all steps but those.
  bool except = false;

  double visits_a_step() const {
    const double share = 1 / static_cast<double>(every);
    return except ? 1 - share : share;
  }

  auto operator<=>(const Cadence&) const = default;
};

struct StepSite {
  Cadence cadence;
  /// The steps in which it is called.
  double visits = 0;
};

/// The loop in which a recording spends its time, without what comes before and after.
struct SteppedRun {
  const Recording* recording = nullptr;
  long steps = 0;
  /// By rank.
  std::vector<Actions> actions{};
  /// By the recording's numbers.
  std::map<std::int32_t, StepSite> sites{};
  /// The mean rank's, and the whole job's time as measured and with messages that take none.
  double computing_seconds = 0;
  double wall_seconds = 0;
  double ideal_seconds = 0;
  /// The part of the computing that lies between one site's messages to different ranks.
  double packing_seconds = 0;

  /// Of all the recording's computing.
  double computing_share() const {
    return computing_seconds * static_cast<double>(actions.size()) /
           recording->totals.computing_seconds;
  }
};

/// A program may have loops in loops, and then either could be called its step.
enum class StepLength : std::uint8_t {
  /// The shortest stretch of calls that most of the run repeats.
  shortest,
  /// From one call of a collective to the next: of its most frequent, or of its rarest.
  between_collectives,
  between_rare_collectives
};

/// A size called `steps` settles their number. Throws InputError if nothing repeats.
SteppedRun find_steps(const Recording& recording, const std::vector<Actions>& actions,
                      StepLength length);

/// Gives cadences that are about equal the same numbers in all runs, those of the first.
void align_cadences(std::vector<SteppedRun>& runs);

}  // namespace orrery::calibrate::infer
