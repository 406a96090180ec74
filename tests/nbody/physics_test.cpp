#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "nbody/energy.hpp"
#include "nbody/initial.hpp"
#include "nbody/program/simulation.hpp"
#include "nbody/sums.hpp"

namespace orrery::nbody {
namespace {

using std::numbers::pi;

std::unique_ptr<Simulation> after(long steps, const Snapshot& start, bool symmetric = false) {
  auto simulation = make_simulation(start, {.symmetric = symmetric});
  for (long step = 0; step < steps; ++step) simulation->step();
  return simulation;
}

/// How far two bodies on an ellipse with a = 1 and e = 1/2 are from Kepler's equation after 1.3
/// periods.
double kepler_error(long steps) {
  constexpr double eccentricity = 0.5;
  constexpr double end = 2.6 * pi;
  const double near = 1 - eccentricity;
  const double speed = std::sqrt((1 + eccentricity) / near);
  const Snapshot start{.softening = 1e-9,
                       .time_step = end / static_cast<double>(steps),
                       .bodies = {{{0.75 * near, 0, 0, 0.25}, {-0.25 * near, 0, 0, 0.75}},
                                  {{0, 0.75 * speed, 0, 0}, {0, -0.25 * speed, 0, 0}}}};
  const auto bodies = after(steps, start)->snapshot().bodies.positions;
  double anomaly = end;
  for (int round = 0; round < 100; ++round) anomaly = end + eccentricity * std::sin(anomaly);
  return std::hypot(bodies[0].x - bodies[1].x - (std::cos(anomaly) - eccentricity),
                    bodies[0].y - bodies[1].y - std::sqrt(0.75) * std::sin(anomaly));
}

TEST(Leapfrog, FollowsAKeplerOrbitToSecondOrder) {
  EXPECT_LT(kepler_error(8000), 1e-4);
  EXPECT_NEAR(kepler_error(4000) / kepler_error(8000), 4, 0.02);
}

TEST(Leapfrog, KeepsTheEnergyOfAPlummerSphere) {
  for (const bool single : {false, true}) {
    for (const bool symmetric : {false, true}) {
      const Snapshot start{.single_precision = single,
                           .bodies = initial_bodies<double>({.count = 301})};
      const auto end = after(500, start, symmetric);
      EXPECT_NEAR(end->energy() / after(0, start)->energy(), 1, 1e-4);
      EXPECT_GT(std::abs(end->snapshot().bodies.positions[0].x - start.bodies.positions[0].x),
                0.01);
    }
  }
}

TEST(Leapfrog, RetracesItsStepsBackwards) {
  const Snapshot start{.bodies = initial_bodies<double>({.count = 50})};
  Snapshot turned = after(100, start)->snapshot();
  turned.time_step = -turned.time_step;
  const Bodies<double> back = after(100, turned)->snapshot().bodies;
  for (long i = 0; i < 50; ++i)
    EXPECT_NEAR(back.positions[i].x, start.bodies.positions[i].x, 1e-12);
}

TEST(InitialBodies, AnyRangeIsAPartOfTheWhole) {
  const auto all = initial_bodies<float>({.count = 100, .seed = 7});
  const auto part = initial_bodies<float>({.count = 100, .seed = 7}, 33, 67);
  EXPECT_EQ(part.positions, std::vector(all.positions.begin() + 33, all.positions.begin() + 67));
  EXPECT_EQ(part.velocities, std::vector(all.velocities.begin() + 33, all.velocities.begin() + 67));
  EXPECT_NE(all, initial_bodies<float>({.count = 100, .seed = 8}));
}

TEST(InitialBodies, HaveTheMassEnergiesAndHalfMassRadiusOfTheirModel) {
  const std::pair<Distribution, double> models[] = {
      {Distribution::plummer, 3 * pi / 16 / std::sqrt(std::cbrt(4.0) - 1)},
      {Distribution::uniform, 1.2 / std::cbrt(2.0)}};
  for (const auto& [distribution, half_mass_radius] : models) {
    const auto bodies = initial_bodies<double>({.count = 50'000, .distribution = distribution});
    double mass = 0, inside = 0, kinetic = 0;
    for (long i = 0; i < bodies.size(); ++i) {
      const Vec4<double>& body = bodies.positions[i];
      mass += body.mass;
      inside += squared_length(body) < half_mass_radius * half_mass_radius ? body.mass : 0;
      kinetic += body.mass * squared_length(bodies.velocities[i]) / 2;
    }
    EXPECT_NEAR(mass, 1, 0.005);
    EXPECT_NEAR(inside, 0.5, 0.01);
    EXPECT_NEAR(kinetic, 0.25, 0.004);
    EXPECT_NEAR(tree_sum(body_energies<double>(bodies.positions, 0, bodies.velocities, 1e-3, 500)),
                -0.25, 0.006);
  }
}

TEST(Energy, OfTwoBodiesIsTheClosedForm) {
  const Bodies<double> pair{{{0, 0, 0, 2}, {3, 0, 0, 5}}, {{1, 0, 0, 0}, {0, 2, 0, 0}}};
  EXPECT_DOUBLE_EQ(naive_sum(body_energies<double>(pair.positions, 0, pair.velocities, 4)),
                   1 + 10 - 2 * 5 / 5.0);
}

TEST(Energy, ReproducibleSumHasTheSameBitsOnAnyRankCount) {
  const auto bodies = initial_bodies<float>({.count = 211});
  const auto on_ranks = [&](long ranks) {
    ExactSum total;
    for (long rank = ranks - 1; rank >= 0; --rank) {
      const long first = rank * 211 / ranks;
      const auto own =
          std::span(bodies.velocities).subspan(first, (rank + 1) * 211 / ranks - first);
      ExactSum part(body_energies<float>(bodies.positions, first, own, 0.05));
      for (std::size_t i = 0; i < part.digits().size(); ++i) total.digits()[i] += part.digits()[i];
    }
    return total.value();
  };
  for (long ranks = 2; ranks <= 9; ++ranks) EXPECT_EQ(on_ranks(ranks), on_ranks(1));
}

TEST(Sums, TreeBeatsNaiveAndExactLosesNothing) {
  const std::vector<double> tenths(1'000'000, 0.1);
  EXPECT_GT(std::abs(naive_sum(tenths) - 1e5), 1e-7);
  EXPECT_NEAR(tree_sum(tenths), 1e5, 1e-10);
  EXPECT_EQ(ExactSum(tenths).value(), 1e5);

  const double most = std::numeric_limits<double>::max();
  for (const double small : {-3.25, 5e-324, 1e-300, 0.0}) {
    ExactSum sum(std::vector{most, small, most});
    sum += ExactSum(std::vector{-most, -most});
    EXPECT_EQ(sum.value(), small);
  }
  EXPECT_THROW(ExactSum(std::vector{std::nan("")}), std::domain_error);
}

}  // namespace
}  // namespace orrery::nbody
