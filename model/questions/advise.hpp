#pragma once

#include <optional>

#include "model/questions/predict.hpp"

namespace orrery::model {

/// The run without its node count and without the choices of how to run it.
scenarios::Run problem_of(scenarios::Run run);

/// Such as "mpi ring symmetric": those choices, where they differ from the defaults.
std::string choices_of(const scenarios::Run& run);

/// Each of the runs under every runtime and variant, with the options that commonly pay. Direct
/// transfer and the upstream plugin are left to be asked for, since few machines have them.
std::vector<scenarios::Run> alternatives_to(std::span<const scenarios::Run> runs);

struct Candidate {
  scenarios::Run run;
  Prediction prediction;

  double node_hours() const {
    return static_cast<double>(run.all_nodes()) * prediction.seconds / 3600;
  }
};

struct Constraints {
  /// Must hold for the top of the interval.
  std::optional<double> deadline_seconds;
  /// Relative to the fastest candidate on the fewest nodes.
  double least_efficiency = 0;
};

struct Advice {
  /// fastest, cheapest, scaling_stops or overtakes.
  std::string question;
  /// Null if no candidate meets the constraints.
  const Candidate* choice = nullptr;
  double efficiency = 0;
  /// Whether its interval is clear of its rivals'.
  bool certain = false;
  std::string remark;
};

/// `candidates` are at least one way to run one problem. Those that do not fit into memory are left
/// out.
std::vector<Advice> advise(const std::vector<Candidate>& candidates,
                           const Constraints& constraints);

}  // namespace orrery::model
