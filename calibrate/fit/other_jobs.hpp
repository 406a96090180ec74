#pragma once

#include <memory>

#include "calibrate/fit/refinement.hpp"

namespace orrery::calibrate {

/// A platform, and its network grown for the runs.
struct FitNetwork {
  FitNetwork(platforms::Platform given, long job_nodes)
      : platform(std::move(given)),
        network(std::make_unique<model::Network>(platform.grown_to(platform.span_of(job_nodes)),
                                                 model::Network::Routing::quick)) {}

  platforms::Platform platform;
  std::unique_ptr<model::Network> network;
};

/// Throws InputError unless the platform's settings of those names can be estimated.
void check_estimable(const platforms::Platform& platform, const std::vector<std::string>& settings);

/// Tries a few values of `scatter` or `traffic`, and leaves `refinement` and `current` at the best.
/// The platform's own value stays unless another explains the runs clearly better.
void estimate_setting(const std::string& setting, long job_nodes, Refinement& refinement,
                      FitNetwork& current);

}  // namespace orrery::calibrate
