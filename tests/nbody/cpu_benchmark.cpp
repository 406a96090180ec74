// Speed and accuracy of the CPU force kernels beside a plain loop, on one thread. See
// docs/speed.md.

#include <algorithm>
#include <ctime>

#include <fmt/core.h>

#include "nbody/check.hpp"
#include "nbody/cpu/kernels.hpp"
#include "nbody/initial.hpp"
#include "tests/nbody/plain_loop.hpp"

namespace orrery::nbody {
namespace {

template <class Real>
void compare(long count) {
  constexpr double softening = 0.05;
  constexpr int repetitions = 9;
  const auto bodies = initial_bodies<Real>({.count = count}).positions;
  struct Contender {
    const char* name;
    std::vector<Vec4<Real>> accelerations{};
    std::vector<double> seconds{};
  } contenders[] = {{"plain_loop"}, {"one_sided"}, {"symmetric"}};

  // In turns and by processor time, so that other load falls on all alike.
  for (int repetition = 0; repetition < repetitions; ++repetition) {
    for (int which = 0; which < 3; ++which) {
      auto& accelerations = contenders[which].accelerations;
      accelerations.resize(count);
      const ForceJob<Real> job{bodies.data(),        count,     bodies.data(), count,
                               accelerations.data(), softening, false,         which == 2};
      const std::clock_t start = std::clock();
      which == 0 ? plain_loop_forces(job) : CpuKernels().run(job);
      contenders[which].seconds.push_back(static_cast<double>(std::clock() - start) /
                                          CLOCKS_PER_SEC);
    }
  }
  for (Contender& contender : contenders) {
    std::ranges::sort(contender.seconds);
    const double seconds = contender.seconds[repetitions / 2];
    fmt::print("{},{},{},{:.4e},{:.3e},{:.2f},{:.1e}\n", contender.name,
               sizeof(Real) == 4 ? "single" : "double", count, seconds,
               static_cast<double>(count * count) / seconds,
               contenders[0].seconds[repetitions / 2] / seconds,
               sampled_force_error<Real>(bodies, bodies, contender.accelerations, softening));
  }
}

}  // namespace
}  // namespace orrery::nbody

int main() {
  using namespace orrery::nbody;
  fmt::print(stderr, "{}\n", cpu_instruction_set());
  fmt::print("kernel,precision,bodies,seconds,pairs_per_second,speed_up,error\n");
  compare<float>(1 << 12);
  compare<float>(1 << 14);
  compare<double>(1 << 13);
}
