#pragma once

// What the force kernels share. Include intrinsics.hpp first; the tests put a stand-in there that
// runs them on the CPU.

#include <algorithm>

#include "nbody/gpu/schedule.hpp"
#include "nbody/jobs.hpp"

namespace orrery::nbody {

/// Every warp of a block holds the same tile of targets in registers, `held` in each lane, and
/// takes its own part of the sources. Registers are limited so that `resident` blocks fit.
template <int held_, int threads_, int unroll_, int resident_>
struct Shape {
  static constexpr int held = held_;
  static constexpr int threads = threads_;
  static constexpr int unroll = unroll_;
  static constexpr int resident = resident_;
  static constexpr int warps = threads / warp_lanes;
  static constexpr int tile = held * warp_lanes;
};

/// `factor` over the distance cubed.
__device__ inline float over_cube(float factor, float distance_squared) {
  const float y = estimate_rsqrt(distance_squared);
  return (y * y) * (y * factor);
}

/// Corrects the cube of the 20-bit estimate by the series of (1 - e)^(-3/2), which is shorter than
/// refining the root first.
__device__ inline double over_cube(double factor, double distance_squared) {
  const double y = estimate_rsqrt(distance_squared);
  const double y2 = y * y;
  const double e = 1 - distance_squared * y2;
  return y2 * (y * factor) * (1 + e * (1.5 + 1.875 * e));
}

/// Loads a body by components. One wide load would put a target's x in the same register bank as a
/// source's, and likewise y and z, which stalls every subtraction on NVIDIA GPUs.
template <class Real>
__device__ Vec4<Real> load_target(const Vec4<Real>* body) {
  const Real* components = reinterpret_cast<const Real*>(body);
  return {components[0], components[1], components[2], components[3]};
}

/// Copies by components: hipcc would route a plain assignment between memories through scratch.
template <class Real>
__device__ Vec4<Real> copy_of(const Vec4<Real>& body) {
  return {body.x, body.y, body.z, body.mass};
}

/// The offsets from `count` targets to a source, and their softened squares. Working on several at
/// once, one component after another, lets instructions reuse their operands.
template <int count, class Real>
__device__ void measure_offsets(const Vec4<Real>* targets, const Vec4<Real>& source,
                                Real softening_squared, Vec4<Real>* offsets, Real* squares) {
#pragma unroll
  for (int k = 0; k < count; ++k) offsets[k].x = source.x - targets[k].x;
#pragma unroll
  for (int k = 0; k < count; ++k) offsets[k].y = source.y - targets[k].y;
#pragma unroll
  for (int k = 0; k < count; ++k) offsets[k].z = source.z - targets[k].z;
#pragma unroll
  for (int k = 0; k < count; ++k) {
    const Vec4<Real>& d = offsets[k];
    squares[k] = softening_squared + d.x * d.x + d.y * d.y + d.z * d.z;
  }
}

/// Calls `work(row, first, end, whole)` for each row in this block's share, with this warp's steps
/// counted from the row's start. `whole` says that no other block has a part of the row.
template <class S, class Work>
__device__ void for_each_row(const Schedule& schedule, int warp, Work work) {
  long step = blockIdx.x * schedule.share;
  const long last = std::min(step + schedule.share, schedule.steps());
  for (long row = schedule.row_of(step); step < last; ++row) {
    const long start = schedule.row_start(row);
    const long next = schedule.row_start(row + 1);
    const long count = std::min(next, last) - step;
    work(row, static_cast<int>(step - start + count * warp / S::warps),
         static_cast<int>(step - start + count * (warp + 1) / S::warps), count == next - start);
    step += count;
  }
}

/// Adds up the sums of the block's warps in a fixed order, and calls `deliver(place, sum)` for each
/// place in the tile.
template <class S, class Real, class Deliver>
__device__ void combine_warps(const Vec4<Real>* sums, int warp, int lane, Deliver deliver) {
  __shared__ Real parts[S::warps][3][S::tile];
#pragma unroll
  for (int k = 0; k < S::held; ++k) {
    parts[warp][0][k * warp_lanes + lane] = sums[k].x;
    parts[warp][1][k * warp_lanes + lane] = sums[k].y;
    parts[warp][2][k * warp_lanes + lane] = sums[k].z;
  }
  __syncthreads();
  for (int place = threadIdx.x; place < S::tile; place += S::threads) {
    Vec4<Real> sum{};
    for (const auto& part : parts) {
      sum = advanced(sum, {part[0][place], part[1][place], part[2][place], 0}, Real{1});
    }
    deliver(place, sum);
  }
  __syncthreads();
}

}  // namespace orrery::nbody
