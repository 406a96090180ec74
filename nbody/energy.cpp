#include "nbody/energy.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::nbody {

template <class Real>
std::vector<double> body_energies(std::span<const Vec4<Real>> all_positions, long first,
                                  std::span<const Vec4<Real>> velocities, double softening,
                                  long source_stride) {
  const long total = std::ssize(all_positions);
  const long stride = std::clamp(source_stride, 1L, std::max(1L, total - 1));
  std::vector<double> energies(velocities.size());
  for (long i = 0; i < std::ssize(velocities); ++i) {
    const long self = first + i;
    const Vec4<double> body = widened(all_positions[self]);
    double depth = 0;
    long taken = 0;
    // Starting just after the body leaves it out, and gives each body a different sample.
    for (long ahead = 1; ahead < total; ahead += stride, ++taken) {
      const long other = self + ahead < total ? self + ahead : self + ahead - total;
      const Vec4<double> source = widened(all_positions[other]);
      const double distance_squared = squared_length(advanced(source, body, -1.0));
      depth += source.mass / std::sqrt(distance_squared + softening * softening);
    }
    if (taken < total - 1) depth *= static_cast<double>(total - 1) / static_cast<double>(taken);
    energies[i] = body.mass * (squared_length(widened(velocities[i])) - depth) / 2;
  }
  return energies;
}

template std::vector<double> body_energies(std::span<const Vec4<float>>, long,
                                           std::span<const Vec4<float>>, double, long);
template std::vector<double> body_energies(std::span<const Vec4<double>>, long,
                                           std::span<const Vec4<double>>, double, long);

}  // namespace orrery::nbody
