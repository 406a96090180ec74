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
constexpr Real squared_length(const Vec4<Real>& vector) {
  return vector.x * vector.x + vector.y * vector.y + vector.z * vector.z;
}

template <class To, class From>
constexpr Vec4<To> converted(const Vec4<From>& vector) {
  return {static_cast<To>(vector.x), static_cast<To>(vector.y), static_cast<To>(vector.z),
          static_cast<To>(vector.mass)};
}

template <class Real>
constexpr Vec4<double> widened(const Vec4<Real>& vector) {
  return converted<double>(vector);
}

template <class Real>
struct Bodies {
  std::vector<Vec4<Real>> positions{};
  std::vector<Vec4<Real>> velocities{};

  long size() const { return static_cast<long>(positions.size()); }
  bool operator==(const Bodies&) const = default;
};

}  // namespace orrery::nbody
