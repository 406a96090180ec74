#pragma once

#include <string>
#include <vector>

#include "model/costs/parameters.hpp"
#include "platforms/platform.hpp"
#include "scenarios/collectives/rules.hpp"
#include "scenarios/run.hpp"

namespace orrery::model {

/// What software adds to a platform: all that a simulation takes from a fit.
struct CostModel {
  Parameters parameters;
  /// Sizes at which a new piece of the message cost starts, between nodes and inside one.
  std::vector<long> network_breaks_bytes;
  std::vector<long> memory_breaks_bytes;
  /// In place of those of the libraries.
  scenarios::Rules rules;
  /// What a run means by an empty `program` or `api`.
  std::string program;
  scenarios::Api api = scenarios::Api::hip;
  /// The speeds that kernel costs hold for: those of the platform they were fitted on.
  double core_flops_per_second = 0;
  double gpu_flops_per_second = 0;

  /// With every parameter at its default.
  static CostModel assumed_for(const platforms::Platform& platform);

  /// The run with its program and api filled.
  scenarios::Run resolved(scenarios::Run run) const;
};

}  // namespace orrery::model
