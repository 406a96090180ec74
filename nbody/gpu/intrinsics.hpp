#pragma once

// All that the force kernels do differently on AMD and NVIDIA GPUs.

#include "nbody/bodies.hpp"
#include "nbody/gpu/runtime.hpp"

namespace orrery::nbody {

#ifdef __NVCC__

inline constexpr int warp_lanes = 32;

/// The second argument of __launch_bounds__, for this many blocks per SM. CUDA counts blocks.
constexpr int occupancy_bound(int blocks, int /*warps_a_block*/) { return blocks; }

// rsqrtf() would spend instructions on subnormal numbers, which softening rules out.
__device__ inline float estimate_rsqrt(float value) {
  float estimate;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(value));
  return estimate;
}

__device__ inline double estimate_rsqrt(double value) {
  double estimate;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(value));
  return estimate;
}

template <class Real>
__device__ Real from_lane(Real value, int lane) {
  return __shfl_sync(~0U, value, lane);
}

__device__ inline void sync_warp() { __syncwarp(); }

/// Tells the compiler that all lanes hold this value.
__device__ inline int uniform(int value) { return from_lane(value, 0); }

#else

// Clang 19 deprecates the wavefront size macro. HIP gives 32 lanes to every family after gfx9.
#if __clang_major__ < 19
inline constexpr int warp_lanes = __AMDGCN_WAVEFRONT_SIZE;
#elif defined(__HIP_DEVICE_COMPILE__) && !defined(__GFX8__) && !defined(__GFX9__)
inline constexpr int warp_lanes = 32;
#else
inline constexpr int warp_lanes = 64;
#endif

/// HIP counts the wavefronts on each of a compute unit's four SIMDs.
constexpr int occupancy_bound(int blocks, int warps_a_block) {
  constexpr int simds = 4;
  return (blocks * warps_a_block + simds - 1) / simds;
}

__device__ inline float estimate_rsqrt(float value) { return __builtin_amdgcn_rsqf(value); }
__device__ inline double estimate_rsqrt(double value) { return __builtin_amdgcn_rsq(value); }

template <class Real>
__device__ Real from_lane(Real value, int lane) {
  return __shfl(value, lane);
}

// A wavefront runs in lockstep, so only the compiler must keep the order.
__device__ inline void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

__device__ inline int uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

#endif

template <class Real>
__device__ void add_atomically(Vec4<Real>& total, const Vec4<Real>& term) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
  if constexpr (sizeof(Real) == sizeof(float)) {
    atomicAdd(reinterpret_cast<float4*>(&total), make_float4(term.x, term.y, term.z, 0));
  } else
#endif
  {
    atomicAdd(&total.x, term.x);
    atomicAdd(&total.y, term.y);
    atomicAdd(&total.z, term.z);
  }
}

}  // namespace orrery::nbody
