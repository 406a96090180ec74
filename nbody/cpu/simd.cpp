#include "nbody/cpu/simd.hpp"

#include <algorithm>
#include <type_traits>

#include "nbody/cpu/kernels.hpp"

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "nbody/cpu/simd.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace orrery::nbody::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr long most_lanes = 16;
template <class Real>
using Tag = hn::CappedTag<Real, most_lanes>;
template <class Real>
using Vector = hn::Vec<Tag<Real>>;

// Only x86's estimate of the reciprocal square root is good enough for one refinement.
template <class Real>
constexpr bool refines_estimate =
    std::is_same_v<Real, float> && HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_SSSE3;

/// The constant factor that `inverse_cube` leaves out, to be applied to the sums afterwards.
template <class Real>
constexpr Real left_out_factor = refines_estimate<Real> ? 1.5 : 1;

template <class Real>
HWY_INLINE Vector<Real> inverse_cube(Vector<Real> dx, Vector<Real> dy, Vector<Real> dz,
                                     Vector<Real> softening_squared) {
  const Tag<Real> tag;
  const auto squared =
      hn::MulAdd(dz, dz, hn::MulAdd(dy, dy, hn::MulAdd(dx, dx, softening_squared)));
  if constexpr (refines_estimate<Real>) {
    // One Newton step on the cube itself: y^3 (5/2 - 3/2 r^2 y^2).
    const auto y = hn::ApproximateReciprocalSqrt(squared);
    const auto y2 = hn::Mul(y, y);
    return hn::Mul(hn::Mul(y2, y), hn::NegMulAdd(squared, y2, hn::Set(tag, 5.0F / 3)));
  } else {
    return hn::Div(hn::Set(tag, 1), hn::Mul(squared, hn::Sqrt(squared)));
  }
}

/// Bodies as a structure of arrays, for vector loads.
template <class Real, long capacity>
struct Columns {
  HWY_ALIGN Real x[capacity];
  HWY_ALIGN Real y[capacity];
  HWY_ALIGN Real z[capacity];

  Vec4<Real> operator[](long i) const { return {x[i], y[i], z[i], 0}; }
  void set(long i, const Vec4<Real>& value) {
    x[i] = value.x;
    y[i] = value.y;
    z[i] = value.z;
  }
};

/// Two vectors of targets stay in registers while the loop runs over the sources, so a target's sum
/// does not depend on which other targets are computed with it.
template <class Real>
void pull_one_way(const ForceJob<Real>& job, long first_source, long end_source) {
  const Tag<Real> tag;
  const auto lanes = static_cast<long>(hn::Lanes(tag));
  const auto softening = hn::Set(tag, static_cast<Real>(job.softening * job.softening));
  Columns<Real, 2 * most_lanes> targets;
  Columns<Real, 2 * most_lanes> sums;

  for (long first = 0; first < job.target_count; first += 2 * lanes) {
    const long count = std::min(2 * lanes, job.target_count - first);
    for (long i = 0; i < 2 * lanes; ++i)
      targets.set(i, job.targets[first + std::min(i, count - 1)]);
    auto x0 = hn::Zero(tag), y0 = x0, z0 = x0, x1 = x0, y1 = x0, z1 = x0;
    for (long j = first_source; j < end_source; ++j) {
      const Vec4<Real>& source = job.sources[j];
      const auto dx0 = hn::Sub(hn::Set(tag, source.x), hn::Load(tag, targets.x));
      const auto dx1 = hn::Sub(hn::Set(tag, source.x), hn::Load(tag, targets.x + lanes));
      const auto dy0 = hn::Sub(hn::Set(tag, source.y), hn::Load(tag, targets.y));
      const auto dy1 = hn::Sub(hn::Set(tag, source.y), hn::Load(tag, targets.y + lanes));
      const auto dz0 = hn::Sub(hn::Set(tag, source.z), hn::Load(tag, targets.z));
      const auto dz1 = hn::Sub(hn::Set(tag, source.z), hn::Load(tag, targets.z + lanes));
      const auto mass = hn::Set(tag, source.mass);
      const auto pull0 = hn::Mul(mass, inverse_cube<Real>(dx0, dy0, dz0, softening));
      const auto pull1 = hn::Mul(mass, inverse_cube<Real>(dx1, dy1, dz1, softening));
      x0 = hn::MulAdd(pull0, dx0, x0);
      y0 = hn::MulAdd(pull0, dy0, y0);
      z0 = hn::MulAdd(pull0, dz0, z0);
      x1 = hn::MulAdd(pull1, dx1, x1);
      y1 = hn::MulAdd(pull1, dy1, y1);
      z1 = hn::MulAdd(pull1, dz1, z1);
    }
    hn::Store(x0, tag, sums.x);
    hn::Store(y0, tag, sums.y);
    hn::Store(z0, tag, sums.z);
    hn::Store(x1, tag, sums.x + lanes);
    hn::Store(y1, tag, sums.y + lanes);
    hn::Store(z1, tag, sums.z + lanes);
    for (long i = 0; i < count; ++i) {
      Vec4<Real>& acceleration = job.accelerations[first + i];
      acceleration = advanced(acceleration, sums[i], left_out_factor<Real>);
    }
  }
}

/// This many sources, with their reactions, take under half of an L1 cache.
template <class Real>
constexpr long tile_sources = 2048 / sizeof(Real);

/// Each target loops over vectors of sources, whose reactions accumulate in the cache.
template <class Real>
void pull_both_ways(const ForceJob<Real>& job, long first_source, long end_source) {
  const Tag<Real> tag;
  const auto lanes = static_cast<long>(hn::Lanes(tag));
  const auto softening = hn::Set(tag, static_cast<Real>(job.softening * job.softening));
  const long count = end_source - first_source;
  const long padded = (count + lanes - 1) / lanes * lanes;
  Columns<Real, tile_sources<Real>> sources;
  Columns<Real, tile_sources<Real>> reactions;
  HWY_ALIGN Real masses[tile_sources<Real>];
  // Computed in one pass and used in a second. In a single pass, the dependency chain would be
  // longer than the processor's out-of-order window.
  HWY_ALIGN Real weights[tile_sources<Real>];
  for (long j = 0; j < padded; ++j) {
    const Vec4<Real>& source = job.sources[first_source + std::min(j, count - 1)];
    sources.set(j, source);
    masses[j] = j < count ? source.mass : 0;
    reactions.set(j, {});
  }

  for (long i = 0; i < job.target_count; ++i) {
    const auto target_x = hn::Set(tag, job.targets[i].x);
    const auto target_y = hn::Set(tag, job.targets[i].y);
    const auto target_z = hn::Set(tag, job.targets[i].z);
    const auto target_mass = hn::Set(tag, job.targets[i].mass);
    for (long j = 0; j < padded; j += lanes) {
      const auto dx = hn::Sub(target_x, hn::Load(tag, sources.x + j));
      const auto dy = hn::Sub(target_y, hn::Load(tag, sources.y + j));
      const auto dz = hn::Sub(target_z, hn::Load(tag, sources.z + j));
      hn::Store(inverse_cube<Real>(dx, dy, dz, softening), tag, weights + j);
    }
    auto x = hn::Zero(tag), y = x, z = x;
    for (long j = 0; j < padded; j += lanes) {
      const auto dx = hn::Sub(target_x, hn::Load(tag, sources.x + j));
      const auto dy = hn::Sub(target_y, hn::Load(tag, sources.y + j));
      const auto dz = hn::Sub(target_z, hn::Load(tag, sources.z + j));
      const auto weight = hn::Load(tag, weights + j);
      const auto pull = hn::Mul(weight, hn::Load(tag, masses + j));
      const auto back = hn::Mul(weight, target_mass);
      x = hn::NegMulAdd(pull, dx, x);
      y = hn::NegMulAdd(pull, dy, y);
      z = hn::NegMulAdd(pull, dz, z);
      hn::Store(hn::MulAdd(back, dx, hn::Load(tag, reactions.x + j)), tag, reactions.x + j);
      hn::Store(hn::MulAdd(back, dy, hn::Load(tag, reactions.y + j)), tag, reactions.y + j);
      hn::Store(hn::MulAdd(back, dz, hn::Load(tag, reactions.z + j)), tag, reactions.z + j);
    }
    const Vec4<Real> sum{hn::GetLane(hn::SumOfLanes(tag, x)), hn::GetLane(hn::SumOfLanes(tag, y)),
                         hn::GetLane(hn::SumOfLanes(tag, z)), 0};
    job.accelerations[i] = advanced(job.accelerations[i], sum, left_out_factor<Real>);
  }

  for (long j = 0; j < count; ++j) {
    Vec4<Real>& reaction = job.reactions[first_source + j];
    reaction = advanced(reaction, reactions[j], left_out_factor<Real>);
  }
}

template <class Real>
void pull_in_tiles(const ForceJob<Real>& job) {
  // Summing in tiles also keeps rounding errors small.
  const long tile = job.reactions ? tile_sources<Real> : 4 * tile_sources<Real>;
  for (long first = 0; first < job.source_count; first += tile) {
    const long end = std::min(first + tile, job.source_count);
    if (job.reactions) {
      pull_both_ways(job, first, end);
    } else {
      pull_one_way(job, first, end);
    }
  }
}

void pull_single(const ForceJob<float>& job) { pull_in_tiles(job); }
void pull_double(const ForceJob<double>& job) { pull_in_tiles(job); }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace orrery::nbody::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace orrery::nbody {

HWY_EXPORT(pull_single);
HWY_EXPORT(pull_double);
HWY_EXPORT(target_name);

void add_pulls(const ForceJob<float>& job) { HWY_DYNAMIC_DISPATCH(pull_single)(job); }
void add_pulls(const ForceJob<double>& job) { HWY_DYNAMIC_DISPATCH(pull_double)(job); }
std::string cpu_instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace orrery::nbody
#endif
