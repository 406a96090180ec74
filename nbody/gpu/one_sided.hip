#include "nbody/gpu/intrinsics.hpp"
#include "nbody/gpu/one_sided.hpp"
#include "nbody/gpu/shapes.hpp"

namespace orrery::nbody {
namespace {

template <class Real, class... S>
std::vector<CompiledShape> compiled() {
  return {{S::held, S::threads, reinterpret_cast<const void*>(&one_sided_forces<Real, S>)}...};
}

}  // namespace

template <>
std::vector<CompiledShape> one_sided_shapes<float>() {
  return compiled<float, Shape<4, 256, 32, 2>, Shape<6, 256, 8, 2>, Shape<2, 256, 16, 4>>();
}

template <>
std::vector<CompiledShape> one_sided_shapes<double>() {
  return compiled<double, Shape<4, 128, 4, 3>, Shape<2, 256, 8, 2>>();
}

}  // namespace orrery::nbody
