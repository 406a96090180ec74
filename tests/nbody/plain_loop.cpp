#include "tests/nbody/plain_loop.hpp"

#include <cmath>

namespace orrery::nbody {

template <class Real>
void plain_loop_forces(const ForceJob<Real>& job) {
  const long count = job.source_count;
  std::vector<Real> x(count), y(count), z(count), mass(count);
  for (long j = 0; j < count; ++j) {
    x[j] = job.sources[j].x;
    y[j] = job.sources[j].y;
    z[j] = job.sources[j].z;
    mass[j] = job.sources[j].mass;
  }
  const auto softening_squared = static_cast<Real>(job.softening * job.softening);
  for (long i = 0; i < job.target_count; ++i) {
    Real ax = 0, ay = 0, az = 0;
    for (long j = 0; j < count; ++j) {
      const Real dx = x[j] - job.targets[i].x;
      const Real dy = y[j] - job.targets[i].y;
      const Real dz = z[j] - job.targets[i].z;
      const Real inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + softening_squared);
      const Real pull = mass[j] * inverse * inverse * inverse;
      ax += pull * dx;
      ay += pull * dy;
      az += pull * dz;
    }
    job.accelerations[i] = {ax, ay, az, 0};
  }
}

template void plain_loop_forces(const ForceJob<float>&);
template void plain_loop_forces(const ForceJob<double>&);

}  // namespace orrery::nbody
