#pragma once

#include <cstdint>

#include "scenarios/names.hpp"

namespace orrery::scenarios {

enum class CollectiveKind : std::uint8_t {
  barrier,
  bcast,
  reduce,
  allreduce,
  reduce_scatter,
  allgather,
  alltoall
};

/// The library whose rules choose the algorithm.
enum class Library : std::uint8_t { openmpi, mpich, nccl };

/// See docs/reference/collectives.md.
enum class Algorithm : std::uint8_t {
  automatic,
  linear,
  binomial,
  binomial_doubling,
  knomial,
  binary,
  chain,
  recursive_doubling,
  recursive_halving,
  rabenseifner,
  scatter_allgather,
  scatter_ring,
  ring,
  bruck,
  pairwise,
  two_level,
  tree
};

template <>
inline constexpr auto names<CollectiveKind> =
    name_list("barrier", "bcast", "reduce", "allreduce", "reduce_scatter", "allgather", "alltoall");
template <>
inline constexpr auto names<Library> = name_list("openmpi", "mpich", "nccl");
template <>
inline constexpr auto names<Algorithm> =
    name_list("auto", "linear", "binomial", "binomial_doubling", "knomial", "binary", "chain",
              "recursive_doubling", "recursive_halving", "rabenseifner", "scatter_allgather",
              "scatter_ring", "ring", "bruck", "pairwise", "two_level", "tree");

inline bool combines(CollectiveKind kind) {
  using enum CollectiveKind;
  return kind == reduce || kind == allreduce || kind == reduce_scatter;
}

/// The element size in the real programs: a float for reductions, and otherwise a byte.
inline long element_bytes_of(CollectiveKind kind) { return combines(kind) ? sizeof(float) : 1; }

/// The size of the whole vector that a collective works on. `size` is like the run table's `bytes`.
inline long vector_size(CollectiveKind kind, long size, long members) {
  const bool is_a_part = kind == CollectiveKind::allgather || kind == CollectiveKind::alltoall;
  return is_a_part ? size * members : size;
}

}  // namespace orrery::scenarios
