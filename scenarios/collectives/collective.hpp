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

/// The library whose rules choose the algorithm. `openmpi` is Open MPI up to version 4.
enum class Library : std::uint8_t { openmpi, mpich, nccl, openmpi5, rccl };

/// The library that it derives from. It has that one's costs, and its rules where it has none.
constexpr Library family_of(Library library) {
  if (library == Library::openmpi5) return Library::openmpi;
  return library == Library::rccl ? Library::nccl : library;
}

/// Whether a call is a GPU kernel, whose threads write directly to their peers.
constexpr bool runs_as_kernels(Library library) { return family_of(library) == Library::nccl; }

/// `name` is as in the run table, and `version` is the library's own text, such as
/// "Open MPI v5.0.9". Throws InputError for an unknown name.
Library library_named(std::string_view name, std::string_view version);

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
  tree,
  han,
  pat
};

template <>
inline constexpr auto names<CollectiveKind> =
    name_list("barrier", "bcast", "reduce", "allreduce", "reduce_scatter", "allgather", "alltoall");
template <>
inline constexpr auto names<Library> = name_list("openmpi", "mpich", "nccl", "openmpi5", "rccl");
template <>
inline constexpr auto names<Algorithm> =
    name_list("auto", "linear", "binomial", "binomial_doubling", "knomial", "binary", "chain",
              "recursive_doubling", "recursive_halving", "rabenseifner", "scatter_allgather",
              "scatter_ring", "ring", "bruck", "pairwise", "two_level", "tree", "han", "pat");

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
