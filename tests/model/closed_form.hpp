#pragma once

#include <numeric>

#include "tests/harness.hpp"
#include "tests/model/machines.hpp"

namespace orrery::testing {

inline constexpr double route_seconds = 2 * 5e-6;
inline constexpr double bytes_per_second = 1e9;

inline platforms::Platform flat() {
  return platforms::new_platform(
      {{"nodes", "8"}, {"cores", "4"}, {"gpus", "2"}, {"bandwidth", "1GBps"}, {"latency", "5us"}});
}

/// By SimGrid with nothing folded, by the folded model, and by fair sharing.
inline void expect_seconds(const std::string& settings, const std::map<std::string, double>& costs,
                           double expected, double tolerance = 1e-4,
                           const platforms::Platform& platform = flat()) {
  using model::Fidelity;
  SCOPED_TRACE(settings);
  const std::vector runs{run_of(settings)};
  const model::CostModel bare = bare_costs(platform, runs, costs);
  for (const Fidelity& fidelity :
       {Fidelity::exact(std::nullopt), Fidelity{.seed = std::nullopt},
        Fidelity{.sharing = model::Sharing::fair, .seed = std::nullopt}}) {
    const model::Outcome outcome = simulate_all(bare, platform, runs, fidelity).front();
    EXPECT_NEAR(outcome.seconds / expected, 1, tolerance) << outcome.method;
    EXPECT_NEAR(std::accumulate(outcome.part_seconds.begin(), outcome.part_seconds.end(), 0.0) /
                    outcome.seconds,
                1, 1e-9);
  }
}

}  // namespace orrery::testing
