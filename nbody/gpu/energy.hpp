#pragma once

#include <vector>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

/// What body_energies gives for all bodies, to rounding, from arrays in the current GPU's memory.
template <class Real>
std::vector<double> gpu_body_energies(const Vec4<Real>* positions, const Vec4<Real>* velocities,
                                      long count, double softening);

}  // namespace orrery::nbody
