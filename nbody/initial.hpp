#pragma once

#include <cstdint>

#include "nbody/bodies.hpp"

namespace orrery::nbody {

/// Both have a total mass near 1 and an energy near -1/4, and start in virial equilibrium.
enum class Distribution : std::uint8_t { plummer, uniform };

struct InitialConditions {
  long count = 0;
  Distribution distribution = Distribution::plummer;
  std::uint64_t seed = 1;
};

/// The bodies from `first` up to but without `end`. Each depends only on the conditions and its
/// own index, so any rank can make any range. Masses differ, from 0.5 to 1.5 over the count.
template <class Real>
Bodies<Real> initial_bodies(const InitialConditions& conditions, long first, long end);

template <class Real>
Bodies<Real> initial_bodies(const InitialConditions& conditions) {
  return initial_bodies<Real>(conditions, 0, conditions.count);
}

}  // namespace orrery::nbody
