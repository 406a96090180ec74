#pragma once

#include <string>

#include "scenarios/run.hpp"

namespace orrery::model {

/// How much of a run is simulated, and how the rest follows from it.
struct Folding {
  long steps = 0;
  /// The steps that are left out take as long as those from here to there did, on average.
  long first_typical_step = 0;
  long end_typical_step = 0;
  /// Of an N-body's exchange.
  long rounds = 0;
  long all_rounds = 0;
  /// The other rounds are left out of the schedule, and must be extrapolated.
  bool omits_rounds = false;
};

/// Nothing folded. Refuses a run past the limit of operations.
Folding unfolded(const scenarios::Run& run);

/// About `operations` of them, or more if one step takes more. Refuses a step past the limit.
Folding folded(const scenarios::Run& run, long operations);

}  // namespace orrery::model
