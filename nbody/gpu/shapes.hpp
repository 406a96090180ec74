#pragma once

#include <string>
#include <vector>

#include "nbody/jobs.hpp"

// The launch shapes that the force kernels are compiled for, and the text that chooses among them.

namespace orrery::nbody {

struct CompiledShape {
  /// The number of targets that each lane keeps in registers.
  int held;
  int threads;
  const void* kernel;

  std::string name() const { return std::to_string(held) + "x" + std::to_string(threads); }
};

/// In order of preference.
template <class Real>
std::vector<CompiledShape> one_sided_shapes();
template <class Real>
std::vector<CompiledShape> symmetric_shapes();
template <>
std::vector<CompiledShape> one_sided_shapes<float>();
template <>
std::vector<CompiledShape> one_sided_shapes<double>();
template <>
std::vector<CompiledShape> symmetric_shapes<float>();
template <>
std::vector<CompiledShape> symmetric_shapes<double>();

template <class Real>
std::vector<CompiledShape> compiled_shapes(bool symmetric) {
  return symmetric ? symmetric_shapes<Real>() : one_sided_shapes<Real>();
}

/// As in "symmetric_single=8x256". Commas join several such choices.
template <class Real>
std::string shape_choice(bool symmetric, const CompiledShape& shape) {
  std::string choice = symmetric ? "symmetric" : "one_sided";
  choice += sizeof(Real) == sizeof(float) ? "_single=" : "_double=";
  return choice + shape.name();
}

/// How many such blocks can be resident on the current GPU at once; 0 if one is too large for it.
long resident_blocks(const CompiledShape& shape);

}  // namespace orrery::nbody
