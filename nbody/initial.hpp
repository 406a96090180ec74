#pragma once

#include <cstdint>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

/// Both distributions have a total mass near 1 and an energy near -1/4, and start in virial
/// equilibrium.
enum class Distribution : std::uint8_t { plummer, uniform };

struct InitialConditions {
  long count = 0;
  Distribution distribution = Distribution::plummer;
  std::uint64_t seed = 1;
};

/// The bodies in [first, end). Each depends only on the conditions and its own index, so any rank
/// can generate any range. Masses vary from 0.5 / count to 1.5 / count.
template <class Real>
Bodies<Real> initial_bodies(const InitialConditions& conditions, long first, long end);

template <class Real>
Bodies<Real> initial_bodies(const InitialConditions& conditions) {
  return initial_bodies<Real>(conditions, 0, conditions.count);
}

}  // namespace orrery::nbody
