#pragma once

#include "nbody/jobs.hpp"

namespace orrery::nbody {

/// One-sided forces as anyone would write them, left to the compiler to vectorise. It gets one
/// array a component, which suits it best.
template <class Real>
void plain_loop_forces(const ForceJob<Real>& job);

}  // namespace orrery::nbody
