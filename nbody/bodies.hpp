#pragma once

#include <vector>

// Units are such that the gravitational constant is 1.

namespace orrery::nbody {

/// A position with its mass, or a velocity or acceleration, whose `mass` is 0. Real is float or
/// double here and in every template of this folder.
template <class Real>
struct alignas(16) Vec4 {
  Real x;
  Real y;
  Real z;
  Real mass;

  bool operator==(const Vec4&) const = default;
};

/// `value` plus `time` times `rate`, with the mass of `value`. Device code can call it too.
template <class Real>
constexpr Vec4<Real> advanced(const Vec4<Real>& value, const Vec4<Real>& rate, Real time) {
  return {value.x + time * rate.x, value.y + time * rate.y, value.z + time * rate.z, value.mass};
}

template <class Real>
struct Bodies {
  std::vector<Vec4<Real>> positions{};
  std::vector<Vec4<Real>> velocities{};

  long size() const { return static_cast<long>(positions.size()); }
  bool operator==(const Bodies&) const = default;
};

}  // namespace orrery::nbody
