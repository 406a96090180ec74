#include "nbody/gpu/energy.hpp"

#include "nbody/gpu/memory.hpp"
#include "nbody/gpu/runtime.hpp"

namespace orrery::nbody {
namespace {

template <class Real>
__global__ void energies_of_bodies(const Vec4<Real>* positions, const Vec4<Real>* velocities,
                                   long count, double softening_squared, double* energies) {
  const long self = static_cast<long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (self >= count) return;
  const Vec4<double> body = widened(positions[self]);
  double depth = 0;
#pragma unroll 4
  for (long other = 0; other < count; ++other) {
    const Vec4<double> source = widened(positions[other]);
    const double squared = squared_length(advanced(source, body, -1.0)) + softening_squared;
    depth += (other == self ? 0 : source.mass) * rsqrt(squared);
  }
  energies[self] = body.mass * (squared_length(widened(velocities[self])) - depth) / 2;
}

}  // namespace

template <class Real>
std::vector<double> gpu_body_energies(const Vec4<Real>* positions, const Vec4<Real>* velocities,
                                      long count, double softening) {
  if (count == 0) return {};
  constexpr int threads = 128;
  const GpuArray<double> energies(count);
  check_launch("launch the energy kernel", [&] {
    energies_of_bodies<<<static_cast<unsigned>((count + threads - 1) / threads), threads>>>(
        positions, velocities, count, softening * softening, energies.data());
  });
  return energies.fetched();
}

template std::vector<double> gpu_body_energies(const Vec4<float>*, const Vec4<float>*, long,
                                               double);
template std::vector<double> gpu_body_energies(const Vec4<double>*, const Vec4<double>*, long,
                                               double);

}  // namespace orrery::nbody
