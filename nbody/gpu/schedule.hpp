#pragma once

#include <algorithm>
#include <cmath>

#include "nbody/jobs.hpp"

namespace orrery::nbody {

/// How a force kernel's work is dealt to thread blocks.
///
/// A row is one tile of targets, and a step is that tile against one source. All rows' steps are
/// laid end to end and cut into equal shares, one for each block, wherever the cuts fall. As many
/// blocks are launched as the GPU holds at once. So all finish together, and the time is linear in
/// the steps, with no part-filled wave of blocks at the end.
struct Schedule {
  long rows;
  long first_row_steps;
  /// Each row has this many steps fewer than the one before: pairs within a block form a triangle.
  long shrink;
  /// The number of steps per thread block; the last block gets what is left.
  long share;

  static constexpr long divided_up(long count, long parts) { return (count + parts - 1) / parts; }

  static constexpr Schedule over(long most_blocks, long rows, long first_row_steps, long shrink) {
    Schedule schedule{rows, first_row_steps, shrink, 0};
    schedule.share = divided_up(schedule.steps(), most_blocks);
    return schedule;
  }

  constexpr long row_start(long row) const {
    return row * first_row_steps - shrink * (row * (row - 1) / 2);
  }
  constexpr long steps() const { return row_start(rows); }
  constexpr long blocks() const { return divided_up(steps(), share); }

  constexpr long row_of(long step) const {
    if (shrink == 0) return step / first_row_steps;
    long low = 0;
    for (long high = rows; high - low > 1;) {
      const long middle = (low + high) / 2;
      if (row_start(middle) <= step) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /// Where a block keeps its sums for a row that it has only a part of. It has at most two such
  /// rows: its first and its last.
  constexpr long slot(long block, long row) const {
    return 2 * block + (block * share < row_start(row) ? 1 : 0);
  }
};

/// The job must have at least one pair. `resident_blocks` thread blocks fit on the GPU at once.
template <class Real>
Schedule schedule_for(const ForceJob<Real>& job, int held, int lanes, long resident_blocks) {
  const long tile = static_cast<long>(held) * lanes;
  const long rows = Schedule::divided_up(job.target_count, tile);
  if (!job.symmetric) return Schedule::over(resident_blocks, rows, job.source_count, 0);

  const long row_steps = Schedule::divided_up(job.source_count, lanes) * lanes;
  const long shrink = job.within_one_block() ? tile : 0;
  // A GPU favours its older blocks, so the others end up running alone. The symmetric kernel needs
  // no slots, so it can shorten that tail with several full waves of smaller shares. The tail
  // shrinks as 1/rounds while the overhead grows with rounds, so the best number is a square root.
  constexpr double share_for_one_round = 2048;
  const long share = Schedule::over(resident_blocks, rows, row_steps, shrink).share;
  const long rounds = std::max(1L, std::lround(std::sqrt(share / share_for_one_round)));
  return Schedule::over(resident_blocks * rounds, rows, row_steps, shrink);
}

}  // namespace orrery::nbody
