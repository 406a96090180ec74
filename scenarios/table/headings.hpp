#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What people mean by the names of their columns.

namespace orrery::scenarios {

/// The order matters: the counts of workers are together, and so are sacct's columns at the end.
enum class Quantity : std::uint8_t {
  other,
  nodes,
  ranks,
  cores,
  gpus,
  ranks_per_node,
  cores_per_node,
  gpus_per_node,
  threads_per_rank,
  steps,
  size,
  repetition,
  job,
  job_name,
  job_state,
  exit_code
};

/// Such as Quantity::ranks for "No. of MPI tasks".
Quantity quantity_headed(std::string_view heading);

struct TimeHeading {
  /// The length of the unit of time, such as 60 for "Runtime [min]" or 86,400 for "ns/day".
  double unit_seconds = 1;
  /// The unit of work, such as "ns" for "ns/day" or "step" for "s/step". Empty for a whole run.
  std::string per{};
  bool is_rate = false;
  /// False for a heading that may be of a part of the run, such as "Solver time" or "GB/s".
  bool is_whole = true;
};

/// Nothing if the column holds neither a wall time nor a rate.
std::optional<TimeHeading> time_headed(std::string_view heading);

}  // namespace orrery::scenarios
