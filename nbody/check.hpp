#pragma once

#include <optional>
#include <span>
#include <string>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

/// All bodies as the last leapfrog step of a run left them, in host memory.
template <class Real>
struct FinishedRun {
  std::span<const Vec4<Real>> positions{};
  std::span<const Vec4<Real>> velocities{};
  /// The accelerations that the last step used, which were computed before its drift.
  std::span<const Vec4<Real>> accelerations{};
  std::span<const Vec4<Real>> initial_velocities{};
  double softening = 0;
  /// The last step's drift time; 0 if no body has moved since the accelerations were computed.
  double drift = 0;
  long steps = 1;
};

/// What is wrong with the answer, if anything. Compares up to 64 bodies' accelerations with a
/// plain double-precision sum, and checks that all forces cancel and momentum is conserved.
/// Takes time linear in the number of bodies.
template <class Real>
std::optional<std::string> find_fault(const FinishedRun<Real>& run);

/// The worst error among up to 64 evenly spread targets against a plain double-precision sum,
/// relative to the summed sizes of the pulls on that target. NaN counts as infinite.
template <class Real>
double sampled_force_error(std::span<const Vec4<Real>> targets, std::span<const Vec4<Real>> sources,
                           std::span<const Vec4<Real>> accelerations, double softening);

/// The largest such error that rounding can explain.
template <class Real>
double force_tolerance(long source_count);

}  // namespace orrery::nbody
