#pragma once

#include "model/simulation/outline.hpp"

namespace orrery::model {

/// How much of a form is simulated, and how the rest follows from it.
struct Folding {
  long steps = 0;
  /// The steps that are left out take as long as those from here to there did, on average.
  long first_typical_step = 0;
  long end_typical_step = 0;
  long rounds = 0;
  /// The first nodes, which stand for all; 0 if all are simulated.
  long nodes = 0;
};

/// Nothing folded. Refuses a form past the limit of operations.
Folding unfolded(const Outline& outline);

/// About `operations` of them, or more if one step takes more, or if nothing repeats. Refuses what
/// is still past the limit.
Folding folded(const Outline& outline, long operations);

/// For a described application. Nothing if its ranks are too many to schedule, and go in lockstep.
std::optional<Folding> folded_phases(const Outline& outline, long operations, bool as_in_a_fit);

}  // namespace orrery::model
