#pragma once

#include "model/mpi/exchange.hpp"

// `ready` has an operation for each scheduled rank: its arrival on entry, and its departure on
// return. A call that exceeds the job's `call_operations` is folded.

namespace orrery::model::mpi {

/// The ranks that make a call: those of the collective's `members`, if it has any. Otherwise every
/// rank takes part, with the `count` that are `stride` apart on its line of the grid.
struct Lines {
  long count = 0;
  long stride = 1;
};

/// Schedules a call, with its copies out of GPUs and into them. By default there is one line.
void add_collective(Job& job, const scenarios::Collective& collective, PerRank& ready,
                    Lines lines = {});

/// Schedules a built-in program's call. `calls` has each scheduled rank's part.
void add_world_call(Job& job, std::span<const scenarios::WorldCall> calls, PerRank& ready);

}  // namespace orrery::model::mpi
