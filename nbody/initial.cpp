#include "nbody/initial.hpp"

#include <cmath>
#include <numbers>

#include "support/random.hpp"

namespace orrery::nbody {
namespace {

using std::numbers::pi;

/// One body's own sequence of random numbers in [0, 1).
class Draws {
 public:
  Draws(std::uint64_t seed, long body) : seed_(static_cast<long>(seed)), body_(body) {}
  double next() { return hashed_fraction({seed_, body_, drawn_++}); }

  Vec4<double> in_any_direction(double length) {
    const double z = 2 * next() - 1;
    const double angle = 2 * pi * next();
    const double across = length * std::sqrt(1 - z * z);
    return {across * std::cos(angle), across * std::sin(angle), length * z, 0};
  }

 private:
  long seed_;
  long body_;
  long drawn_ = 0;
};

struct Orbit {
  double radius;
  double speed;
};

/// The method of Aarseth, Henon and Wielen (1974), without the outermost thousandth of the mass.
Orbit plummer_orbit(Draws& draws) {
  constexpr double scale_radius = 3 * pi / 16;
  const double enclosed_mass = 0.999 * (1 - draws.next());
  const double radius = scale_radius / std::sqrt(std::pow(enclosed_mass, -2.0 / 3) - 1);
  const double escape_speed = std::sqrt(2 / std::hypot(radius, scale_radius));
  while (true) {
    const double share = draws.next();
    const double density = share * share * std::pow(1 - share * share, 3.5);
    if (0.1 * draws.next() < density) return {radius, share * escape_speed};
  }
}

/// Positions fill one ball evenly and velocities another.
Orbit uniform_orbit(Draws& draws) {
  constexpr double ball_radius = 6.0 / 5;
  const double top_speed = std::sqrt(5.0 / 6);
  return {ball_radius * std::cbrt(draws.next()), top_speed * std::cbrt(draws.next())};
}

}  // namespace

template <class Real>
Bodies<Real> initial_bodies(const InitialConditions& conditions, long first, long end) {
  Bodies<Real> bodies;
  for (long body = first; body < end; ++body) {
    Draws draws(conditions.seed, body);
    const Orbit orbit = conditions.distribution == Distribution::plummer ? plummer_orbit(draws)
                                                                         : uniform_orbit(draws);
    Vec4<double> position = draws.in_any_direction(orbit.radius);
    position.mass = (0.5 + draws.next()) / static_cast<double>(conditions.count);
    bodies.positions.push_back(converted<Real>(position));
    bodies.velocities.push_back(converted<Real>(draws.in_any_direction(orbit.speed)));
  }
  return bodies;
}

template Bodies<float> initial_bodies(const InitialConditions&, long, long);
template Bodies<double> initial_bodies(const InitialConditions&, long, long);

}  // namespace orrery::nbody
