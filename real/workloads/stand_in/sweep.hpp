#pragma once

#include <algorithm>
#include <cmath>
#include <memory>

#include "real/workloads/kernels.hpp"
#include "scenarios/forms/phase_program.hpp"

// The synthetic kernel that replaces a phase of the user's program. It adds 1 to a given count of
// numbers in its working set, and then does a given count of multiply-adds.

#if defined(__HIPCC__) || defined(__CUDACC__)
#define ORRERY_IN_KERNEL __device__
#else
#define ORRERY_IN_KERNEL
#endif

namespace orrery::real {

/// One launch.
struct Sweep {
  double* numbers = nullptr;
  long size = 0;
  /// The range of numbers to add to. It wraps round to the start when it reaches the end.
  long first = 0;
  long count = 0;
  long multiply_adds = 0;

  /// One thread's part of the additions, where neighbouring threads take neighbouring numbers.
  ORRERY_IN_KERNEL void add(long thread, long threads) const {
    for (long left = count, from = first; left > 0; from = 0) {
      const long end = left < size - from ? from + left : size;
      for (long index = from + thread; index < end; index += threads) numbers[index] += 1;
      left -= end - from;
    }
  }

  /// One GPU thread's part of the multiply-adds, in single precision like a platform's gpu_speed.
  /// From -1/2 the values creep towards 0 and never become subnormal. The result is negative.
  ORRERY_IN_KERNEL float multiply(long thread, long threads) const {
    constexpr long chains = 8;
    const long turns = (multiply_adds / chains + threads - 1 - thread) / threads;
    float values[chains];  // NOLINT(*-avoid-c-arrays)
    for (long chain = 0; chain < chains; ++chain)
      values[chain] = -0.5F + 0.01F * static_cast<float>(chain + thread % 2);
    for (long turn = 0; turn < turns; ++turn) {
      for (float& value : values) value = value * value + value;
    }
    float sum = 0;
    for (const float value : values) sum += value;
    return sum;
  }
};

/// Splits calls into their launches. Each resumes in the working set where the last one stopped.
class StandInKernels : public Kernels {
 public:
  void run(const Launch& launch) final {
    const auto [flops, bytes, launches] = launch.call.unpack<scenarios::StandInCall>();
    const Operand& working_set = launch.operands.front();
    const long size = working_set.bytes / static_cast<long>(sizeof(double));
    // An addition reads and writes its number, and is one of the flops.
    const double additions = size == 0 ? 0 : bytes / 2 / sizeof(double);
    const double multiply_adds = std::max(flops - additions, 0.0) / 2;
    for (long done = 0; done < launches; ++done) {
      const auto part_of = [&, parts = static_cast<double>(launches)](double all) {
        return std::lround(all * static_cast<double>(done + 1) / parts) -
               std::lround(all * static_cast<double>(done) / parts);
      };
      const Sweep sweep{working_set.as<double>(), size, size == 0 ? 0 : passed_ % size,
                        part_of(additions), part_of(multiply_adds)};
      start(sweep);
      passed_ += sweep.count;
    }
  }

 private:
  virtual void start(const Sweep& sweep) = 0;

  long passed_ = 0;
};

inline constexpr int sweep_block_threads = 256;

/// Enough thread blocks to fill any GPU, or fewer if there is little work.
inline int blocks_for(const Sweep& sweep) {
  constexpr long most_blocks = 2048;
  const long threads = std::max(sweep.count, sweep.multiply_adds / 64);
  return static_cast<int>(std::min(threads / sweep_block_threads + 1, most_blocks));
}

}  // namespace orrery::real
