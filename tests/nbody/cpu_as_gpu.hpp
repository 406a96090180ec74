#pragma once

// Stands in for nbody/gpu/intrinsics.hpp, so that the force kernels' own source runs on the CPU
// with warps of EMULATED_LANES. A block's threads are coroutines, and blocks run one after another.

#include <ucontext.h>

#include <cmath>
#include <functional>
#include <vector>

#include "nbody/bodies.hpp"

#define __device__
#define __global__
#define __launch_bounds__(...)
#define __shared__ static

namespace orrery::nbody {

inline constexpr int warp_lanes = EMULATED_LANES;

struct Index {
  unsigned x;
};
inline Index threadIdx, blockIdx, blockDim;

namespace emulation {

inline constexpr unsigned most_threads = 1024;
inline constexpr std::size_t stack_bytes = 32 << 10;

inline ucontext_t scheduler;
inline ucontext_t threads[most_threads];
inline const std::function<void()>* kernel;
inline unsigned running;

struct Barrier {
  unsigned waiting = 0;
  unsigned long passed = 0;

  void wait_for(unsigned members);
};
inline Barrier block_barrier;
inline Barrier warp_barriers[most_threads / warp_lanes];

/// What each thread waits for; a finished one waits for ever.
inline struct {
  const Barrier* barrier;
  unsigned long passed;
} waits[most_threads];
inline constexpr Barrier never{};

inline void Barrier::wait_for(unsigned members) {
  if (++waiting == members) {
    waiting = 0;
    ++passed;
    return;
  }
  waits[threadIdx.x] = {this, passed};
  swapcontext(&threads[threadIdx.x], &scheduler);
}

inline void thread_main() {
  (*kernel)();
  waits[threadIdx.x] = {&never, 0};
  --running;
}

inline void run_block() {
  static std::vector<char> stacks(most_threads * stack_bytes);
  for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) {
    getcontext(&threads[threadIdx.x]);
    threads[threadIdx.x].uc_stack = {&stacks[threadIdx.x * stack_bytes], 0, stack_bytes};
    threads[threadIdx.x].uc_link = &scheduler;
    makecontext(&threads[threadIdx.x], thread_main, 0);
    waits[threadIdx.x] = {&never, 1};
  }
  for (running = blockDim.x; running > 0;) {
    for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) {
      const auto& wait = waits[threadIdx.x];
      if (wait.barrier->passed != wait.passed) swapcontext(&scheduler, &threads[threadIdx.x]);
    }
  }
}

inline void launch(long blocks, int block_threads, const std::function<void()>& body) {
  kernel = &body;
  blockDim.x = block_threads;
  for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) run_block();
}

}  // namespace emulation

inline void __syncthreads() { emulation::block_barrier.wait_for(blockDim.x); }
inline void sync_warp() { emulation::warp_barriers[threadIdx.x / warp_lanes].wait_for(warp_lanes); }
inline int uniform(int value) { return value; }

template <class Real>
Real from_lane(Real value, int lane) {
  // Two sets, because the first thread through the barrier may already offer its next value.
  static Real offered[2][emulation::most_threads];
  const unsigned warp = threadIdx.x / warp_lanes;
  Real* values = offered[emulation::warp_barriers[warp].passed % 2];
  values[threadIdx.x] = value;
  sync_warp();
  return values[warp * warp_lanes + lane];
}

inline float estimate_rsqrt(float value) { return 1 / std::sqrt(value); }

/// As rough as a GPU's.
inline double estimate_rsqrt(double value) { return (1 + 0x1p-20) / std::sqrt(value); }

template <class Real>
void add_atomically(Vec4<Real>& total, const Vec4<Real>& term) {
  total = advanced(total, term, Real{1});
}

}  // namespace orrery::nbody
