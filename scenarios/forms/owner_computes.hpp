#pragma once

#include <memory>

#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// Turns a task flow into an MPI program. In each step a rank exchanges the tasks' inputs, waits
/// for them all, and runs the tasks whose outputs it owns. The flow must not use gathered().
std::unique_ptr<Program> owner_computes(std::unique_ptr<TaskFlow> flow, const Run& run);

}  // namespace orrery::scenarios
