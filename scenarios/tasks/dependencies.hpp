#pragma once

#include "scenarios/tasks/trace.hpp"

namespace orrery::tasks {

/// Returns all that each entry waits for. Adds the entries that end reductions and groups of tasks
/// that commute, and turns barriers into Entry::after.
std::vector<std::vector<Index>> add_dependencies(Trace& trace);

}  // namespace orrery::tasks
