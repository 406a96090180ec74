#pragma once

#include "scenarios/forms/steps.hpp"
#include "scenarios/run.hpp"

namespace orrery::model {

/// How a run's form repeats, and how large a schedule it makes: all that folding is told.
struct Outline {
  scenarios::Steps steps;
  /// Of a step at full width, or of the average step where nothing repeats.
  double tasks = 0;
  double inputs = 0;
  /// The same. A step with rounds takes this many for each of them, and once more.
  double operations = 0;
  long nodes = 1;
  long workers = 1;
  /// Tasks that outnumber their workers even out only over this many steps.
  long rotation = 1;
  /// The runtime starts on a step before the one before has ended.
  bool runs_ahead = false;
  /// A rank's tasks go to whichever of its workers is free.
  bool has_pools = false;
  /// Of a described application: some ranks have other work or messages than the rest.
  bool ranks_differ = false;
  /// The messages and ranks' times that lockstep would add up, one by one.
  double lockstep_values = 0;
};

/// Counts the tasks, inputs and messages of a sample of the form's steps and owners.
Outline outline_of(const scenarios::Run& run);

}  // namespace orrery::model
