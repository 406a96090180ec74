#pragma once

#include <array>

// Arithmetic for a CPU that reads no memory. Its sources are compiled with -ffp-contract=fast.

// Task Bench's kernels are defined on 256-bit vectors with fused multiply-add, where there are any.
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

/// They are independent. From -1/2 they creep towards 0 and stay normal. It takes its instructions
/// from the function that calls it.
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
