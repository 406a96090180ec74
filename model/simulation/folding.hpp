#pragma once

#include "model/simulation/outline.hpp"

namespace orrery::model {

/// How much of a form is simulated, and how the rest follows from it.
struct Folding {
  long steps = 0;
  /// Each omitted step is taken to last as long as the mean step in this range.
  long first_typical_step = 0;
  long end_typical_step = 0;
  long rounds = 0;
  /// The number of first nodes that represent all; 0 if all are simulated.
  long nodes = 0;
};

/// A folding that keeps everything. Refuses a form that exceeds the limit of operations.
Folding unfolded(const Outline& outline);

/// Folds to about `operations` operations, or more if one step takes more or if nothing repeats.
/// Refuses a form that still exceeds the limit.
Folding folded(const Outline& outline, long operations);

/// Folds a described application. Empty if it has too many ranks to schedule, so that they are
/// timed in lockstep.
std::optional<Folding> folded_phases(const Outline& outline, long operations, bool as_in_a_fit);

}  // namespace orrery::model
