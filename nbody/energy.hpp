#pragma once

#include <span>
#include <vector>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

/// For the bodies from `first` on, one for each velocity: the kinetic energy plus half the
/// potential energy, in double precision. The bits of each do not depend on the range asked for.
/// The cost is velocities times positions; a `source_stride` above 1 divides it, by estimating the
/// potential from every so-manyth body. sums.hpp adds the result up.
template <class Real>
std::vector<double> body_energies(std::span<const Vec4<Real>> all_positions, long first,
                                  std::span<const Vec4<Real>> velocities, double softening,
                                  long source_stride = 1);

}  // namespace orrery::nbody
