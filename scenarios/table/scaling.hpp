#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/run.hpp"

namespace orrery::scenarios {

/// The cores or GPUs that a run occupies.
long workers_in_use(const Run& run);

/// Pairs of bodies, or tasks at full width, over all steps.
double work_of(const Run& run);

/// Equal for runs that differ only in their layout, and, unless `same_size`, in bodies or width.
std::string series_of(const Run& run, bool same_size);

/// For each run, the position of the one that its speed-up is relative to: the one with the fewest
/// workers among those of the same size (strong scaling) or, if it is alone, of any size (weak).
std::vector<std::size_t> scaling_references(std::span<const Run> runs);

struct Scaling {
  /// Work a second, relative to the reference's.
  double speedup;
  /// The same for each worker.
  double efficiency;
};

Scaling scaling_of(const Run& run, double seconds, const Run& reference, double reference_seconds);

}  // namespace orrery::scenarios
