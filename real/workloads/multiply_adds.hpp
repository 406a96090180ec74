#pragma once

#include <array>

// CPU arithmetic that reads no memory. Sources that include it are built with -ffp-contract=fast.

// Task Bench's kernels use 256-bit vectors and fused multiply-add, where the CPU has them.
#ifdef __x86_64__
#define ORRERY_VECTOR_CLONES __attribute__((target_clones("fma", "default")))
#else
#define ORRERY_VECTOR_CLONES
#endif

namespace orrery::real {

using Four = double __attribute__((vector_size(4 * sizeof(double))));

/// Makes the compiler compute a value that nothing reads, and forget what it knew about it.
template <class Value>
void keep(Value& value) {
  asm volatile("" : "+m"(value));
}

inline constexpr long multiply_adds_an_iteration = 64;

/// The values are independent. From -1/2 they creep towards 0 and never become subnormal. The
/// function is inlined, so that it is compiled for its caller's instruction set.
[[gnu::always_inline]] inline void multiply_and_add(long iterations) {
  std::array<Four, multiply_adds_an_iteration / 4> values;
  values.fill(Four{} - 0.5);
  keep(values);
  for (long done = 0; done < iterations; ++done) {
#pragma GCC unroll 16
    for (Four& value : values) value = value * value + value;
  }
  keep(values);
}

}  // namespace orrery::real
