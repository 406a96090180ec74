#pragma once

#include <optional>
#include <vector>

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
  /// The rough budget of operations for one collective. If empty, collectives are not folded.
  std::optional<long> call_operations{};
  /// For an application file, in place of typical steps: the steps that are simulated, and how many
  /// each one represents.
  std::vector<long> sample{};
  std::vector<double> weights{};
};

/// Refuses that many operations if they are past the limit. `what` takes them.
void check_size(double operations, const char* what, const char* remedy);

/// A folding that keeps everything. Refuses a form that exceeds the limit of operations.
Folding unfolded(const Outline& outline);

/// Folds to about `operations` operations, or more if one step takes more or if nothing repeats.
/// Refuses a form that still exceeds the limit.
Folding folded(const Outline& outline, long operations);

}  // namespace orrery::model
