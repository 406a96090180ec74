#include "nbody/check.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace orrery::nbody {
namespace {

constexpr long most_samples = 64;

double length(const Vec4<double>& vector) { return std::sqrt(squared_length(vector)); }

/// `error` over `scale`. No error gives 0 whatever the scale, and NaN gives infinity.
double relative(double error, double scale) {
  if (std::isnan(error) || std::isnan(scale)) return std::numeric_limits<double>::infinity();
  return error <= 0 ? 0 : error / scale;
}

/// Positions are known only to within `blur` times their size; the error due to that is discounted.
template <class Position, class Real>
double worst_sample(std::span<const Vec4<Position>> targets,
                    std::span<const Vec4<Position>> sources,
                    std::span<const Vec4<Real>> accelerations, double softening, double blur) {
  const long count = std::ssize(targets);
  const long samples = std::min(count, most_samples);
  double worst = 0;
  for (long sample = 0; sample < samples; ++sample) {
    const long i = sample * (count - 1) / std::max(1L, samples - 1);
    const Vec4<double> target = widened(targets[i]);
    const double from_origin = length(target);
    // Sum in two levels, or this sum's rounding would outweigh that of a double-precision kernel.
    constexpr long terms_in_part = 1024;
    Vec4<double> sum{};
    Vec4<double> part{};
    long terms = 0;
    double sizes = 0;
    double explained = 0;
    for (const Vec4<Position>& source : sources) {
      const Vec4<double> offset = advanced(widened(source), target, -1.0);
      const double distance = length(offset);
      const double squared = squared_length(offset) + softening * softening;
      const double pull = source.mass / (squared * std::sqrt(squared));
      part = advanced(part, offset, pull);
      if (++terms % terms_in_part == 0) sum = advanced(sum, std::exchange(part, {}), 1.0);
      sizes += pull * distance;
      explained += 2 * pull * blur * (2 * from_origin + distance);
    }
    sum = advanced(sum, part, 1.0);
    const double error = length(advanced(sum, widened(accelerations[i]), -1.0));
    worst = std::max(worst, relative(error - explained, sizes));
  }
  return worst;
}

/// A sum of mass times vector, and the sum of its terms' sizes.
struct WeightedSum {
  Vec4<double> sum{};
  double sizes = 0;

  template <class Real>
  void add(std::span<const Vec4<Real>> positions, std::span<const Vec4<Real>> vectors,
           double sign) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      sum = advanced(sum, widened(vectors[i]), sign * positions[i].mass);
      sizes += positions[i].mass * length(widened(vectors[i]));
    }
  }

  double imbalance() const { return relative(length(sum), sizes); }
};

}  // namespace

template <class Real>
double force_tolerance(long source_count) {
  return std::numeric_limits<Real>::epsilon() * (32 + std::sqrt(static_cast<double>(source_count)));
}

template <class Real>
double sampled_force_error(std::span<const Vec4<Real>> targets, std::span<const Vec4<Real>> sources,
                           std::span<const Vec4<Real>> accelerations, double softening) {
  return worst_sample(targets, sources, accelerations, softening, 0);
}

template <class Real>
std::optional<std::string> find_fault(const FinishedRun<Real>& run) {
  const std::size_t count = run.positions.size();
  if (run.velocities.size() != count || run.accelerations.size() != count ||
      run.initial_velocities.size() != count) {
    return "positions, velocities and accelerations differ in number";
  }
  const double tolerance = force_tolerance<Real>(static_cast<long>(count));

  std::vector<Vec4<double>> before_drift(count);
  const double drift = static_cast<Real>(run.drift);
  for (std::size_t i = 0; i < count; ++i) {
    before_drift[i] = advanced(widened(run.positions[i]), widened(run.velocities[i]), -drift);
  }
  const double blur = drift == 0 ? 0 : std::numeric_limits<Real>::epsilon();
  const double error = worst_sample<double, Real>(before_drift, before_drift, run.accelerations,
                                                  run.softening, blur);
  if (error > tolerance) {
    return fmt::format("a force is off by {:.2g} of its size, and rounding explains {:.2g}", error,
                       tolerance);
  }

  WeightedSum forces;
  forces.add(run.positions, run.accelerations, 1);
  if (forces.imbalance() > tolerance) {
    return fmt::format("the forces do not cancel: {:.2g} of their size is left",
                       forces.imbalance());
  }

  WeightedSum momentum;
  momentum.add(run.positions, run.velocities, 1);
  momentum.add(run.positions, run.initial_velocities, -1);
  if (momentum.imbalance() > tolerance * std::sqrt(static_cast<double>(run.steps + 1))) {
    return fmt::format("momentum has changed by {:.2g} of its size", momentum.imbalance());
  }
  return std::nullopt;
}

template double force_tolerance<float>(long);
template double force_tolerance<double>(long);
template double sampled_force_error(std::span<const Vec4<float>>, std::span<const Vec4<float>>,
                                    std::span<const Vec4<float>>, double);
template double sampled_force_error(std::span<const Vec4<double>>, std::span<const Vec4<double>>,
                                    std::span<const Vec4<double>>, double);
template std::optional<std::string> find_fault(const FinishedRun<float>&);
template std::optional<std::string> find_fault(const FinishedRun<double>&);

}  // namespace orrery::nbody
