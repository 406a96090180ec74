#pragma once

#include "scenarios/forms/steps.hpp"
#include "scenarios/run.hpp"

namespace orrery::model {

/// How a run's form repeats, and how large its schedule is. Folding uses nothing else.
struct Outline {
  scenarios::Steps steps;
  /// The counts for a step at full width, or for the average step if nothing repeats.
  double tasks = 0;
  double inputs = 0;
  /// For the same step. A step with rounds takes this many for each round, and as many once more.
  double operations = 0;
  long nodes = 1;
  long workers = 1;
  /// If tasks outnumber workers, their load evens out only over this many steps.
  long rotation = 1;
  /// The runtime starts on a step before the one before has ended.
  bool runs_ahead = false;
  /// A rank's tasks go to whichever of its workers is free.
  bool has_pools = false;
  /// The collective calls of an application file's rank in the average step.
  double calls = 0;
};

/// Counts the tasks, inputs and messages of a sample of the form's steps and owners.
Outline outline_of(const scenarios::Run& run);

}  // namespace orrery::model
