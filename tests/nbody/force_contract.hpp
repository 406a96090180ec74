#pragma once

// What every force kernel must do, checked against a plain sum that shares no code with them.

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include <gtest/gtest.h>

#include "nbody/initial.hpp"
#include "nbody/jobs.hpp"

namespace orrery::nbody::contract {

template <class Real>
using Vectors = std::vector<Vec4<Real>>;

/// Runs a job whose arrays are in ordinary memory.
template <class Real>
using Runner = std::function<void(const ForceJob<Real>&)>;

inline constexpr double softening = 0.02;

/// Among them are a massless body and two in one place.
template <class Real>
Vectors<Real> awkward_bodies(long count, std::uint64_t seed) {
  Vectors<Real> bodies = initial_bodies<Real>({.count = count, .seed = seed}).positions;
  if (count > 4) {
    bodies[1].mass = 0;
    bodies[3] = bodies[4];
  }
  return bodies;
}

template <class Real>
Vectors<Real> poisoned(long count) {
  constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
  return Vectors<Real>(count, {nan, nan, nan, nan});
}

template <class Real>
void expect_pulls(const Vectors<Real>& targets, const Vectors<Real>& sources,
                  const Vectors<Real>& answer, const Vec4<Real>& start = {}) {
  // Large jobs are sampled, with a stride that comes to every lane.
  const std::size_t stride = targets.size() * sources.size() > 200'000 ? 13 : 1;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    ASSERT_TRUE(std::isfinite(answer[i].x) && answer[i].mass == 0) << "target " << i;
    if (i % stride != 0 && i + 1 != targets.size()) continue;
    long double x = start.x, y = start.y, z = start.z;
    long double sizes = std::hypot(x, y, z);
    for (const Vec4<Real>& source : sources) {
      const long double dx = static_cast<long double>(source.x) - targets[i].x;
      const long double dy = static_cast<long double>(source.y) - targets[i].y;
      const long double dz = static_cast<long double>(source.z) - targets[i].z;
      const long double squared = dx * dx + dy * dy + dz * dz;
      const long double root = std::sqrt(squared + softening * softening);
      const long double pull = source.mass / (root * root * root);
      x += pull * dx;
      y += pull * dy;
      z += pull * dz;
      sizes += pull * std::sqrt(squared);
    }
    ASSERT_LE(std::hypot(answer[i].x - x, answer[i].y - y, answer[i].z - z),
              24 * std::numeric_limits<Real>::epsilon() * sizes)
        << "target " << i;
  }
}

template <class Real>
void check_between_blocks(const Runner<Real>& run, long target_count, long source_count,
                          bool symmetric, bool accumulate) {
  SCOPED_TRACE(::testing::Message() << target_count << " x " << source_count << ", " << sizeof(Real)
                                    << " bytes, accumulate " << accumulate);
  const Vectors<Real> targets = awkward_bodies<Real>(target_count, 1);
  const Vectors<Real> sources = awkward_bodies<Real>(source_count, 2);
  const Vec4<Real> start = accumulate ? Vec4<Real>{0.5, -0.25, 0.125, 0} : Vec4<Real>{};
  Vectors<Real> accelerations =
      accumulate ? Vectors<Real>(target_count, start) : poisoned<Real>(target_count);
  Vectors<Real> reactions = poisoned<Real>(source_count);
  run({targets.data(), target_count, sources.data(), source_count, accelerations.data(), softening,
       accumulate, symmetric, symmetric ? reactions.data() : nullptr});
  expect_pulls(targets, sources, accelerations, start);
  if (symmetric) expect_pulls(sources, targets, reactions);
}

template <class Real>
void check_within_block(const Runner<Real>& run, long count, bool symmetric, bool accumulate) {
  SCOPED_TRACE(::testing::Message() << count << " bodies, " << sizeof(Real) << " bytes");
  const Vectors<Real> bodies = awkward_bodies<Real>(count, 3);
  const Vec4<Real> start = accumulate ? Vec4<Real>{0.5, -0.25, 0.125, 0} : Vec4<Real>{};
  Vectors<Real> accelerations = accumulate ? Vectors<Real>(count, start) : poisoned<Real>(count);
  run({bodies.data(), count, bodies.data(), count, accelerations.data(), softening, accumulate,
       symmetric});
  expect_pulls(bodies, bodies, accelerations, start);
}

/// Counts on both sides of the sizes of vectors, warps and tiles.
template <class Real>
void check_any_count(const Runner<Real>& run, bool symmetric) {
  bool accumulate = false;
  for (const long count : {0, 1, 2, 3, 31, 64, 65, 129, 256, 300, 513, 1100}) {
    check_within_block(run, count, symmetric, accumulate = !accumulate);
  }
  const std::pair<long, long> blocks[] = {{0, 5},    {5, 0},   {1, 1},    {1, 2100},
                                          {1030, 1}, {17, 33}, {512, 64}, {530, 257}};
  for (const auto& [targets, sources] : blocks) {
    check_between_blocks(run, targets, sources, symmetric, false);
    check_between_blocks(run, targets, sources, symmetric, true);
  }
}

}  // namespace orrery::nbody::contract
