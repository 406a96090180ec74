#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/run.hpp"

namespace orrery::scenarios {

/// The cores or GPUs that a run occupies.
long workers_in_use(const Run& run);

/// The run's work over all steps, such as pairs of bodies, or tasks at full width.
double work_of(const Run& run);

/// A key that is equal for runs that differ only in their layout and, unless `same_size`, in the
/// sizes that weak scaling grows, such as bodies or width.
std::string series_of(const Run& run, bool same_size);

/// For each run, the position of the one that its speed-up is relative to: the one with the fewest
/// workers among those of the same size (strong scaling) or, if it is alone, of any size (weak).
std::vector<std::size_t> scaling_references(std::span<const Run> runs);

struct Scaling {
  /// Work per second, relative to the reference run.
  double speedup;
  /// Work per second and per worker, relative to the reference run.
  double efficiency;
};

Scaling scaling_of(const Run& run, double seconds, const Run& reference, double reference_seconds);

}  // namespace orrery::scenarios
