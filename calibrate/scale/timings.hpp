#pragma once

#include "calibrate/fit/observations.hpp"

// From bare timings to an application file without phases, and to the series that were timed.

namespace orrery::calibrate {

/// Puts in use the application by which tables of timings are read. It must outlive their rows.
scenarios::Described use_bare_timings();

/// How the problem changes with the nodes.
enum class Growth : std::uint8_t {
  /// Strong scaling.
  fixed,
  /// Weak scaling in which the size, if any is given, is that of one node.
  each_node,
  /// Weak scaling that the column `size` shows.
  with_size
};

struct Timings {
  /// It is in use, and is the workload of the runs.
  scenarios::Described application;
  Growth growth = Growth::fixed;
  /// The work is taken as the size to this power, since a size may be the side of a cube.
  double size_power = 1;
  bool has_several_sizes = false;
  /// See RunTable.
  std::string time_unit{};
  /// The runs of each problem, by ascending workers. The largest problem comes last.
  std::vector<std::vector<Observation>> series{};

  /// The last run of a series, moved to that many nodes.
  scenarios::Run on_nodes(const std::vector<Observation>& measured, long nodes) const;
};

/// Throws InputError for rows that are not of one program on one machine, or on one node count.
Timings timings_of(std::vector<scenarios::RunTable> tables, const platforms::Platform& platform,
                   bool is_weak, scenarios::Kind kind);

}  // namespace orrery::calibrate
