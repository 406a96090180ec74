#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What people mean by the names of their columns.

namespace orrery::scenarios {

/// The order matters: the counts of workers are together, as are the labels from size_per_worker to
/// repetition, and sacct's columns at the end.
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
  size_per_worker,
  /// What may say which problem was run, such as a case or a mesh.
  problem,
  unit,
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

/// Whether a TimeHeading's unit of work is a piece of the problem, such as a sample or an atom's
/// step. The time of one does not grow with the problem, as that of a step does.
bool is_piece_of_problem(std::string_view unit);

}  // namespace orrery::scenarios
