#include "nbody/openmp/kernels.hpp"

namespace orrery::nbody {

template <class Real>
void OpenmpKernels::run(const ForceJob<Real>& job) const {
  require_valid(job);
  if (job.symmetric) throw std::invalid_argument("the OpenMP target kernel is one-sided only");
  const Vec4<Real>* targets = job.targets;
  const Vec4<Real>* sources = job.sources;
  Vec4<Real>* accelerations = job.accelerations;
  const long target_count = job.target_count;
  const long source_count = job.source_count;
  const bool accumulate = job.accumulate;
  const auto softening_squared = static_cast<Real>(job.softening * job.softening);

#pragma omp target teams distribute parallel for device(device_number_) \
    is_device_ptr(targets, sources, accelerations)
  for (long i = 0; i < target_count; ++i) {
    const Vec4<Real> target = targets[i];
    Vec4<Real> total = accumulate ? accelerations[i] : Vec4<Real>{};
    // Summing in tiles keeps rounding errors small.
    constexpr long tile = 4096;
    for (long first = 0; first < source_count; first += tile) {
      const int count = static_cast<int>(source_count - first < tile ? source_count - first : tile);
      Real x = 0;
      Real y = 0;
      Real z = 0;
#pragma clang loop unroll_count(8)
      for (int j = 0; j < count; ++j) {
        const Vec4<Real> source = sources[first + j];
        const Real dx = source.x - target.x;
        const Real dy = source.y - target.y;
        const Real dz = source.z - target.z;
        const Real inverse =
            1 / __builtin_elementwise_sqrt(softening_squared + dx * dx + dy * dy + dz * dz);
        const Real pull = source.mass * inverse * inverse * inverse;
        x += pull * dx;
        y += pull * dy;
        z += pull * dz;
      }
      total = advanced(total, {x, y, z, 0}, Real{1});
    }
    accelerations[i] = total;
  }
}

template <class Real>
void OpenmpKernels::run(const LeapfrogJob<Real>& job) const {
  const Vec4<Real>* positions = job.positions;
  Vec4<Real>* moved = job.moved;
  Vec4<Real>* velocities = job.velocities;
  const Vec4<Real>* accelerations = job.accelerations;
  const long count = job.count;
  const auto kick = static_cast<Real>(job.kick);
  const auto drift = static_cast<Real>(job.drift);

#pragma omp target teams distribute parallel for device(device_number_) \
    is_device_ptr(positions, moved, velocities, accelerations)
  for (long i = 0; i < count; ++i) {
    velocities[i] = advanced(velocities[i], accelerations[i], kick);
    moved[i] = advanced(positions[i], velocities[i], drift);
  }
}

template <class Real>
void OpenmpKernels::run(const AddJob<Real>& job) const {
  Vec4<Real>* accelerations = job.accelerations;
  const Vec4<Real>* reactions = job.reactions;
  const long count = job.count;

#pragma omp target teams distribute parallel for device(device_number_) \
    is_device_ptr(accelerations, reactions)
  for (long i = 0; i < count; ++i) {
    accelerations[i] = advanced(accelerations[i], reactions[i], Real{1});
  }
}

template void OpenmpKernels::run(const ForceJob<float>&) const;
template void OpenmpKernels::run(const ForceJob<double>&) const;
template void OpenmpKernels::run(const LeapfrogJob<float>&) const;
template void OpenmpKernels::run(const LeapfrogJob<double>&) const;
template void OpenmpKernels::run(const AddJob<float>&) const;
template void OpenmpKernels::run(const AddJob<double>&) const;

}  // namespace orrery::nbody
