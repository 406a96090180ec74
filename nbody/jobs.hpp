#pragma once

#include <stdexcept>

#include "nbody/bodies.hpp"

// The work that every set of kernels takes. Pointers are into the memory of the device that runs
// the job, and are aligned to 16 bytes. Any count may be 0.

namespace orrery::nbody {

/// Kernels let a body pull on itself, which comes to zero only while 1 / softening^3 is finite.
inline constexpr double least_softening = 1e-9;

/// The pull of the sources on each target: the sum of mass * d / (d^2 + softening^2)^(3/2).
template <class Real>
struct ForceJob {
  const Vec4<Real>* targets = nullptr;
  long target_count = 0;
  const Vec4<Real>* sources = nullptr;
  long source_count = 0;
  Vec4<Real>* accelerations = nullptr;
  double softening = 0;
  /// Adds to the accelerations instead of replacing them.
  bool accumulate = false;
  /// Computes each pair once. Without `reactions` the sources must be the targets themselves.
  /// With them the sources are other bodies, and the targets' pull on those replaces `reactions`.
  /// A GPU then counts a mass under 1e-18 (1e-100 in double precision) as that much.
  bool symmetric = false;
  Vec4<Real>* reactions = nullptr;

  bool within_one_block() const { return symmetric && reactions == nullptr; }
};

/// Velocities gain `kick` times the accelerations, then positions gain `drift` times the
/// velocities. Both are the time step in a leapfrog step; the half steps at the ends of a run
/// synchronise velocities with positions. `moved` may be `positions`.
template <class Real>
struct LeapfrogJob {
  const Vec4<Real>* positions = nullptr;
  Vec4<Real>* moved = nullptr;
  Vec4<Real>* velocities = nullptr;
  const Vec4<Real>* accelerations = nullptr;
  long count = 0;
  double kick = 0;
  double drift = 0;
};

/// Adds reactions that were computed elsewhere to accelerations.
template <class Real>
struct AddJob {
  Vec4<Real>* accelerations = nullptr;
  const Vec4<Real>* reactions = nullptr;
  long count = 0;
};

/// Throws std::invalid_argument for a job that breaks the rules above.
template <class Real>
void require_valid(const ForceJob<Real>& job) {
  if (!(job.softening >= least_softening)) {
    throw std::invalid_argument("the softening length must be at least 1e-9");
  }
  const bool same = job.sources == job.targets && job.source_count == job.target_count;
  if (job.within_one_block() && !same && job.source_count > 0) {
    throw std::invalid_argument("symmetric forces between two blocks need room for reactions");
  }
}

}  // namespace orrery::nbody
