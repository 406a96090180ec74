#pragma once

#include <memory>

#include "scenarios/forms/phases.hpp"
#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// The scalars of a phase's Call, for the synthetic kernel that replaces the user's. That kernel
/// sweeps cyclically over its one operand, resuming where it last stopped.
struct StandInCall {
  double flops = 0;
  /// The bytes to read and write.
  double bytes = 0;
  long launches = 1;
};

/// Derives each rank's operations from the phases.
std::unique_ptr<Program> program_of(std::unique_ptr<Phases> phases, const Instance& instance);

}  // namespace orrery::scenarios
