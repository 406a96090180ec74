#pragma once

#include <map>
#include <set>

#include "calibrate/infer/chains.hpp"
#include "calibrate/infer/laws.hpp"
#include "scenarios/recording/loop.hpp"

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

/// A recording, with all that does not depend on what is taken for its step.
struct Source {
  Source(const Recording& made, Sizes named_sizes);

  const Recording* recording;
  /// Keyed by names that are valid in an application file.
  Sizes sizes;
  recording::Matching matching;
  /// Both are by rank.
  std::vector<Actions> actions = actions_of(*recording);
  std::vector<std::vector<double>> ideal_seconds = ideal_starts(*recording, matching);
};

/// The time of one step, or of the start-up.
struct Times {
  /// The mean rank's computing, and the job's time if messages took none.
  double computing_seconds = 0;
  double ideal_seconds = 0;
  double measured_seconds = 0;
};

/// Call sites, by their hashes.
using SiteSet = std::set<std::uint64_t>;

/// A recording, split into its steps and its start-up.
struct SteppedRun {
  const Source* source;
  recording::Loop loop;
  const Recording* recording = source->recording;
  long steps = loop.steps;
  /// By rank: what is sent in the steps, from sites that may follow a pattern.
  std::vector<Actions> actions{};
  /// Keyed by the recording's site numbers.
  std::map<std::int32_t, StepSite> sites{};
  Times step{};
  Times start_up{};

  bool is_in_steps(long rank, const Action& action) const;
  void leave_out(const SiteSet& irregular);
};

SteppedRun split_into_steps(const Source& source, recording::Loop loop);

/// Gives nearly equal cadences the same period in all runs: the first that is found.
void align_cadences(std::vector<SteppedRun>& runs);

}  // namespace orrery::calibrate::infer
