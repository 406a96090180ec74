#pragma once

#include <span>
#include <vector>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

/// The energy of each body from `first` on, one for each velocity: kinetic plus half the potential,
/// in double precision. Each is bitwise independent of the range asked for. The cost is velocities
/// times positions; a `source_stride` of n divides it by n, by estimating the potential from every
/// nth body. sums.hpp adds the result up.
template <class Real>
std::vector<double> body_energies(std::span<const Vec4<Real>> all_positions, long first,
                                  std::span<const Vec4<Real>> velocities, double softening,
                                  long source_stride = 1);

}  // namespace orrery::nbody
