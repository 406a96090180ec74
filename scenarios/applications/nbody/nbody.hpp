#pragma once

#include <cmath>

#include "scenarios/names.hpp"

// The direct N-body, and the probe of its force kernel. See docs/how-it-works/nbody.md.

namespace orrery::scenarios {

enum class Precision : std::uint8_t { fp32, fp64 };
enum class Forces : std::uint8_t { one_sided, symmetric };
enum class Reduction : std::uint8_t { tree, naive, reproducible };

template <>
inline constexpr auto names<Precision> = name_list("single", "double");
template <>
inline constexpr auto names<Forces> = name_list("one_sided", "symmetric");
template <>
inline constexpr auto names<Reduction> = name_list("tree", "naive", "reproducible");

namespace arguments {
inline constexpr Named<long> bodies{{.name = "bodies",
                                     .lowest = 1,
                                     .highest = 1L << 36,
                                     .role = Role::size,
                                     .required = true,
                                     .grows = true}};
inline constexpr Named<long> targets{
    {.name = "targets", .lowest = 1, .highest = 1L << 36, .role = Role::second_size}};
inline constexpr auto precision = choice_argument<Precision>("precision");
inline constexpr auto forces = choice_argument<Forces>("forces", Role::method);
inline constexpr auto reduction = choice_argument<Reduction>("reduction");
}  // namespace arguments

namespace applications {
const Application* nbody();
const Application* force_kernel();
}  // namespace applications

/// The bytes of a position with its mass. A velocity, acceleration or reaction is the same size.
inline long body_bytes(Precision precision) { return precision == Precision::fp64 ? 32 : 16; }
inline long body_bytes(const Run& run) { return body_bytes(run[arguments::precision]); }

inline bool is_symmetric(const Run& run) { return run[arguments::forces] == Forces::symmetric; }

/// How many of a rank's bodies its CPU computes while the GPUs do the rest.
inline long cpu_targets(const Run& run, long bodies_of_rank) {
  return std::lround(run.cpu_share * static_cast<double>(bodies_of_rank));
}

/// The number of other ranks' blocks that visit a rank, one per round. With symmetric forces, a
/// block goes only half way round the ring.
inline long ring_rounds(const Run& run) {
  return is_symmetric(run) ? run.ranks() / 2 : run.ranks() - 1;
}

}  // namespace orrery::scenarios
