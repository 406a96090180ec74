#pragma once

#include <optional>

#include "model/questions/compare.hpp"

namespace orrery::model {

/// The run without its node count and without the choices of how to run it.
scenarios::Run problem_of(scenarios::Run run);

/// Such as "mpi ring symmetric": those choices, where they differ from the defaults.
std::string choices_of(const scenarios::Run& run);

/// Each of the runs under every runtime and variant, with the options that commonly pay. Direct
/// transfer and the upstream plugin are left to be asked for, since few machines have them.
std::vector<scenarios::Run> alternatives_to(std::span<const scenarios::Run> runs);

struct Constraints {
  /// Must hold for the top of the interval.
  std::optional<double> deadline_seconds;
  /// Relative to the fastest candidate on the fewest nodes of the same platform.
  double least_efficiency = 0;
  /// Without any, the advice is on time and node-hours, and on how each runtime scales.
  std::vector<Quantity> minimised{};
};

struct Advice {
  /// fastest, cheapest (in node-hours), least_energy, least_cost, scaling_stops or overtakes.
  std::string question;
  /// Null if no candidate meets the constraints.
  const Candidate* choice = nullptr;
  double efficiency = 0;
  /// Whether it holds, up to the indifference, over the whole intervals of the ratios.
  bool certain = false;
  std::string remark;
};

/// `candidates` are at least one way to run one problem, and have each minimised quantity. Those
/// that do not fit into memory are left out. A remark names a platform by its entry in
/// `platform_names`.
std::vector<Advice> advise(
    const std::vector<Candidate>& candidates, const Constraints& constraints,
    const TimeRatio& time_ratio,
    const std::map<const platforms::Platform*, std::string>& platform_names = {});

}  // namespace orrery::model
