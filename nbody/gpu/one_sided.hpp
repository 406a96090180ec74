#pragma once

#include "nbody/gpu/tile.hpp"

namespace orrery::nbody {

inline constexpr int most_tile_targets = 512;

template <class Real>
__device__ void store_acceleration(const ForceJob<Real>& job, long target, const Vec4<Real>& sum) {
  if (target >= job.target_count) return;
  Vec4<Real> before{};
  if (job.accumulate) before = copy_of(job.accelerations[target]);
  job.accelerations[target] = advanced(before, sum, Real{1});
}

template <class S, class Real>
__device__ void add_pull(const Vec4<Real>* targets, const Vec4<Real> source, Real softening_squared,
                         Vec4<Real>* sums) {
  constexpr int together = 2;
  static_assert(S::held % together == 0);
#pragma unroll
  for (int first = 0; first < S::held; first += together) {
    Vec4<Real> offsets[together];
    Real squares[together];
    measure_offsets<together>(targets + first, source, softening_squared, offsets, squares);
#pragma unroll
    for (int k = 0; k < together; ++k) {
      sums[first + k] = advanced(sums[first + k], offsets[k], over_cube(source.mass, squares[k]));
    }
  }
}

/// Each warp passes its sources through shared memory in batches, fetching the next meanwhile.
/// Leaves the sums of split rows in `slots`, for finish_split_rows.
template <class Real, class S>
__global__ void __launch_bounds__(S::threads, occupancy_bound(S::resident, S::warps))
    one_sided_forces(const ForceJob<Real> job, const Real softening_squared,
                     const Schedule schedule, Vec4<Real>* slots) {
  static_assert(S::tile <= most_tile_targets);
  constexpr int batch = 64;
  constexpr int fetched = batch / warp_lanes;
  __shared__ Vec4<Real> staged[S::warps][batch];
  const int warp = uniform(threadIdx.x / warp_lanes);
  const int lane = threadIdx.x % warp_lanes;
  const int last_source = static_cast<int>(job.source_count) - 1;

  for_each_row<S>(schedule, warp, [&](long row, int first, int end, bool whole) {
    Vec4<Real> targets[S::held];
    Vec4<Real> sums[S::held];
#pragma unroll
    for (int k = 0; k < S::held; ++k) {
      const long target = row * S::tile + k * warp_lanes + lane;
      targets[k] = load_target(job.targets + std::min(target, job.target_count - 1));
      sums[k] = {};
    }
    Vec4<Real> coming[fetched];
    const auto fetch = [&](int at) {
#pragma unroll
      for (int k = 0; k < fetched; ++k) {
        coming[k] = copy_of(job.sources[std::min(at + k * warp_lanes + lane, last_source)]);
      }
    };
    fetch(first);
    for (int at = first; at < end; at += batch) {
      sync_warp();
#pragma unroll
      for (int k = 0; k < fetched; ++k) staged[warp][k * warp_lanes + lane] = copy_of(coming[k]);
      sync_warp();
      fetch(at + batch);
      if (end - at >= batch) {
#pragma unroll S::unroll
        for (int j = 0; j < batch; ++j)
          add_pull<S>(targets, staged[warp][j], softening_squared, sums);
      } else {
#pragma unroll 2
        for (int j = 0; j < end - at; ++j)
          add_pull<S>(targets, staged[warp][j], softening_squared, sums);
      }
    }
    combine_warps<S>(sums, warp, lane, [&](int place, const Vec4<Real>& sum) {
      if (whole) {
        store_acceleration(job, row * S::tile + place, sum);
      } else {
        slots[schedule.slot(blockIdx.x, row) * S::tile + place] = sum;
      }
    });
  });
}

/// One block for each row, and one thread for each target of its tile.
template <class Real>
__global__ void __launch_bounds__(most_tile_targets)
    finish_split_rows(const ForceJob<Real> job, const Schedule schedule, const Vec4<Real>* slots) {
  const long row = blockIdx.x;
  const long first = schedule.row_start(row) / schedule.share;
  const long last = (schedule.row_start(row + 1) - 1) / schedule.share;
  if (first == last) return;
  Vec4<Real> sum = slots[schedule.slot(first, row) * blockDim.x + threadIdx.x];
  // The other blocks begin in this row, so their sums are in their first slots. With few targets
  // there are many such blocks, and loading one at a time would take longer than the forces did.
  constexpr int in_flight = 256 / sizeof(Vec4<Real>);
  for (long block = first + 1; block <= last; block += in_flight) {
    Vec4<Real> parts[in_flight];
#pragma unroll
    for (int k = 0; k < in_flight; ++k) {
      parts[k] = slots[2 * std::min(block + k, last) * blockDim.x + threadIdx.x];
    }
#pragma unroll
    for (int k = 0; k < in_flight; ++k)
      sum = advanced(sum, parts[k], static_cast<Real>(block + k <= last));
  }
  store_acceleration(job, row * blockDim.x + threadIdx.x, sum);
}

}  // namespace orrery::nbody
