#pragma once

#include "nbody/gpu/tile.hpp"

// This kernel sums forces, and divides by the mass afterwards. Both halves of a pair then share one
// factor, which saves register reads, and those are what limits its speed.

namespace orrery::nbody {

/// Lighter or massless bodies are given this mass, so that the kernel can divide by it.
template <class Real>
inline constexpr Real least_mass = sizeof(Real) == sizeof(float) ? 1e-18 : 1e-100;

template <class Real>
__device__ Real divisible(Real mass) {
  return mass < least_mass<Real> ? least_mass<Real> : mass;
}

/// Adds the source's force to the targets' sums, and returns `reaction` plus the force on it.
template <class S, class Real>
__device__ Vec4<Real> add_pairs(const Vec4<Real>* targets, const Vec4<Real> source,
                                Real softening_squared, Vec4<Real>* sums, Vec4<Real> reaction) {
  Vec4<Real> offsets[S::held];
  Real squares[S::held];
  measure_offsets<S::held>(targets, source, softening_squared, offsets, squares);
#pragma unroll
  for (int k = 0; k < S::held; ++k) {
    const Real factor = over_cube(source.mass * targets[k].mass, squares[k]);
    sums[k].x += factor * offsets[k].x;
    reaction.x -= factor * offsets[k].x;
    sums[k].y += factor * offsets[k].y;
    reaction.y -= factor * offsets[k].y;
    sums[k].z += factor * offsets[k].z;
    reaction.z -= factor * offsets[k].z;
  }
  return reaction;
}

/// Adds to the accelerations and reactions. A warp takes sources in groups, one per lane. In turn
/// t, lane l handles source (l + t) mod lanes, whose reaction is passed on from lane to lane.
template <class Real, class S>
__global__ void __launch_bounds__(S::threads, occupancy_bound(S::resident, S::warps))
    symmetric_forces(const ForceJob<Real> job, const Real softening_squared,
                     const Schedule schedule) {
  // The sources are stored twice over, so that the turns need no modulo.
  __shared__ Vec4<Real> staged[S::warps][2 * warp_lanes];
  const int warp = uniform(threadIdx.x / warp_lanes);
  const int lane = threadIdx.x % warp_lanes;
  const int neighbour = (lane + 1) % warp_lanes;
  const int source_count = static_cast<int>(job.source_count);
  Vec4<Real>* const reactions = job.reactions ? job.reactions : job.accelerations;

  for_each_row<S>(schedule, warp, [&](long row, int first, int end, bool) {
    // Targets and sources are padded past their ends with massless copies of the last body.
    Vec4<Real> targets[S::held];
    Vec4<Real> sums[S::held];
#pragma unroll
    for (int k = 0; k < S::held; ++k) {
      const long target = row * S::tile + k * warp_lanes + lane;
      targets[k] = load_target(job.targets + std::min(target, job.target_count - 1));
      targets[k].mass = target < job.target_count ? divisible(targets[k].mass) : 0;
      sums[k] = {};
    }
    const auto turn = [&](int t, const Vec4<Real>& before) {
      const Vec4<Real> sum =
          add_pairs<S>(targets, staged[warp][lane + t], softening_squared, sums, before);
      return Vec4<Real>{from_lane(sum.x, neighbour), from_lane(sum.y, neighbour),
                        from_lane(sum.z, neighbour), 0};
    };

    const int skipped = static_cast<int>(row * schedule.shrink);
    int group = first - first % warp_lanes;
    Vec4<Real> coming = copy_of(job.sources[std::min(skipped + group + lane, source_count - 1)]);
    for (; group < end; group += warp_lanes) {
      const int first_source = skipped + group;
      coming.mass = first_source + lane < source_count ? divisible(coming.mass) : 0;
      sync_warp();
      staged[warp][lane] = copy_of(coming);
      staged[warp][warp_lanes + lane] = copy_of(coming);
      sync_warp();
      coming = copy_of(job.sources[std::min(first_source + warp_lanes + lane, source_count - 1)]);

      const int first_turn = std::max(first - group, 0);
      const int end_turn = std::min(end - group, int{warp_lanes});
      Vec4<Real> reaction{};
      if (end_turn - first_turn == warp_lanes) {
#pragma unroll S::unroll
        for (int t = 0; t < warp_lanes; ++t) reaction = turn(t, reaction);
      } else {
#pragma unroll 1
        for (int t = first_turn; t < end_turn; ++t) reaction = turn(t, reaction);
      }
      // Within one block of bodies, a row starts with its own tile. Those pairs are computed from
      // both sides, so they get no reactions.
      const int source = first_source + (lane + end_turn) % warp_lanes;
      if (group >= schedule.shrink && source < source_count) {
        const Real mass = staged[warp][lane + end_turn].mass;
        add_atomically(reactions[source], advanced({}, reaction, 1 / mass));
      }
    }
    combine_warps<S>(sums, warp, lane, [&](int place, const Vec4<Real>& sum) {
      const long target = row * S::tile + place;
      if (target >= job.target_count) return;
      const Real mass = divisible(job.targets[target].mass);
      add_atomically(job.accelerations[target], advanced({}, sum, 1 / mass));
    });
  });
}

}  // namespace orrery::nbody
