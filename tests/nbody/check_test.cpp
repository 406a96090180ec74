#include "nbody/check.hpp"

#include <cmath>

#include "nbody/cpu/kernels.hpp"
#include "nbody/initial.hpp"
#include "tests/harness.hpp"

namespace orrery::nbody {
namespace {

using orrery::testing::contains;

template <class Real>
struct ShortRun {
  static constexpr long steps = 5;

  explicit ShortRun(long count, std::uint64_t seed = 1, long missed_sources = 0)
      : bodies(initial_bodies<Real>({.count = count, .seed = seed})),
        initial_velocities(bodies.velocities),
        accelerations(count) {
    Vec4<Real>* positions = bodies.positions.data();
    for (long step = 0; step < steps; ++step) {
      CpuKernels().run(ForceJob<Real>{positions, count, positions, count - missed_sources,
                                      accelerations.data(), 0.05});
      CpuKernels().run(LeapfrogJob<Real>{positions, positions, bodies.velocities.data(),
                                         accelerations.data(), count, 0.01, 0.01});
    }
  }

  std::string fault() const {
    return find_fault<Real>({bodies.positions, bodies.velocities, accelerations, initial_velocities,
                             0.05, 0.01, steps})
        .value_or("");
  }

  Bodies<Real> bodies;
  std::vector<Vec4<Real>> initial_velocities;
  std::vector<Vec4<Real>> accelerations;
};

TEST(SelfCheck, PassesRightAnswers) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    for (const long count : {1, 2, 3, 10, 500}) {
      EXPECT_EQ(ShortRun<float>(count, seed).fault(), "") << count;
      EXPECT_EQ(ShortRun<double>(count, seed).fault(), "") << count;
    }
  }
}

TEST(SelfCheck, NoticesOneSourceMissingInThousands) {
  EXPECT_TRUE(contains(ShortRun<float>(4000, 1, 1).fault(), "a force is off"));
}

TEST(SelfCheck, NoticesDamageToABodyThatIsNotSampled) {
  ShortRun<float> lost_force(1000);
  lost_force.accelerations[1] = {};
  EXPECT_TRUE(contains(lost_force.fault(), "do not cancel"));

  ShortRun<float> lost_velocity(1000);
  lost_velocity.initial_velocities[1] = {};
  EXPECT_TRUE(contains(lost_velocity.fault(), "momentum"));

  ShortRun<float> not_a_number(1000);
  not_a_number.accelerations[1].y = std::nanf("");
  EXPECT_NE(not_a_number.fault(), "");
}

}  // namespace
}  // namespace orrery::nbody
