#pragma once

#include "scenarios/forms/task_flow.hpp"
#include "scenarios/tasks/owners.hpp"

namespace orrery::tasks {

/// A graph on some owners, as the steps of a TaskFlow. A datum has a handle for each owner that
/// writes it, and each task also writes an empty handle of its own, which others may follow.
struct Plan {
  struct Slot {
    long bytes = 0;
    Index owner = absent;
    Index worker = 0;
  };

  struct Planned {
    /// Absent for a task that only passes on data or a signal.
    Index entry = absent;
    /// How many times it does that entry's work.
    Index repeats = 1;
    std::size_t first_access = 0;
    std::size_t end_access = 0;
  };

  std::vector<Slot> handles;
  std::vector<std::vector<Planned>> steps;
  std::vector<scenarios::Access> accesses;
};

/// Puts each task into the first step in which its inputs are ready.
Plan plan_of(const Graph& graph, Dealing dealing, const scenarios::Layout& layout);

}  // namespace orrery::tasks
