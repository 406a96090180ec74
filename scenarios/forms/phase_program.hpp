#pragma once

#include <memory>

#include "scenarios/forms/phases.hpp"
#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// The scalars of a phase's Call, for the kernel that stands in for the user's. It goes round its
/// one operand, from where it stopped last.
struct StandInCall {
  double flops = 0;
  /// That it reads and writes.
  double bytes = 0;
  long launches = 1;
};

/// Each rank's part of the phases.
std::unique_ptr<Program> program_of(std::unique_ptr<Phases> phases, const Instance& instance);

}  // namespace orrery::scenarios
