#pragma once

#include "model/simulation/folding.hpp"
#include "scenarios/forms/phases.hpp"

namespace orrery::model {

/// About the first `length` of an application file's `count` steps, in whole periods if they hold
/// one, and a stretch around each class of steps that is not among them. The later steps of each
/// class carry the weight of those left out. If that is most of the run, it is all of it.
Folding sample_of_steps(const scenarios::Phases& phases, long count, long length);

}  // namespace orrery::model
