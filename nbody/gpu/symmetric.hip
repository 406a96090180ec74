#include "nbody/gpu/intrinsics.hpp"
#include "nbody/gpu/shapes.hpp"
#include "nbody/gpu/symmetric.hpp"

namespace orrery::nbody {
namespace {

template <class Real, class... S>
std::vector<CompiledShape> compiled() {
  return {{S::held, S::threads, reinterpret_cast<const void*>(&symmetric_forces<Real, S>)}...};
}

}  // namespace

template <>
std::vector<CompiledShape> symmetric_shapes<float>() {
  return compiled<float, Shape<8, 256, 4, 2>, Shape<12, 128, 1, 2>, Shape<4, 256, 4, 3>>();
}

template <>
std::vector<CompiledShape> symmetric_shapes<double>() {
  return compiled<double, Shape<4, 128, 2, 2>, Shape<6, 128, 1, 2>, Shape<2, 256, 4, 2>>();
}

}  // namespace orrery::nbody
