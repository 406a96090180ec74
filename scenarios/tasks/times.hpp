#pragma once

#include "scenarios/forms/kernel.hpp"
#include "scenarios/tasks/graph.hpp"

namespace orrery::tasks {

/// The entries' times on a core and on a GPU, and the names under which they are added up.
struct Times {
  explicit Times(const Graph& graph);

  struct Group {
    std::string name;
    long calls = 0;
  };

  struct OfEntry {
    std::uint8_t group = 0;
    /// A task takes the mean time of those like it on the kind of device that it did not run on.
    /// Without any, its time on a GPU is that on its core, and it never gets to a core.
    scenarios::ByDevice seconds{};
  };

  /// The codelets that took longest, and then the others, the reductions and the program's code.
  std::vector<Group> groups;
  std::vector<OfEntry> entries;
  bool has_gpu_tasks = false;
  /// A codelet that ran on no core, if there is one.
  std::string gpu_only;
};

}  // namespace orrery::tasks
