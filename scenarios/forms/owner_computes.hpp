#pragma once

#include <memory>

#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// A flow as an MPI program. In each step a rank exchanges what the step's tasks read, waits for
/// all of it, and runs the tasks whose outputs it owns. The flow must not gather.
std::unique_ptr<Program> owner_computes(std::unique_ptr<TaskFlow> flow, const Run& run);

}  // namespace orrery::scenarios
