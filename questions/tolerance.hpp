#pragma once

#include "questions/question.hpp"

namespace orrery::questions {

/// The slowdown that a program is said to tolerate.
inline constexpr double tolerated_slowdown = 0.05;

/// How much the latency or bandwidth of all links can worsen before a run is slower by that.
struct Tolerance {
  /// The platform's value on the route from the job's first node to its last, in seconds or in
  /// bytes a second.
  double present = 0;
  /// The factor on that value. Empty if no factor up to a million slows the run down enough.
  std::optional<double> factor{};
  /// The run's time over its present one, for links that are so many times worse.
  std::map<double, double> slowdowns{};
};

struct Tolerances {
  Tolerance latency;
  Tolerance bandwidth;
};

/// `outcome` is the run's with that fidelity. Empty for a run on one node, and for timings alone.
std::optional<Tolerances> tolerances_of(const Posterior& posterior,
                                        const platforms::Platform& platform,
                                        const scenarios::Run& run, const model::Fidelity& fidelity,
                                        const model::Outcome& outcome);

}  // namespace orrery::questions
