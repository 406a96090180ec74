#pragma once

// What the recorder and the reader agree on. docs/reference/task-graphs.md has the records.

namespace orrery::tasks {

inline constexpr long tasks_format = 1;
inline constexpr const char* tasks_extension = ".tasks";

/// A shorter time between two submissions is the cost of inserting a task, and not the program's
/// own computing.
inline constexpr double least_host_seconds = 200e-6;

}  // namespace orrery::tasks
