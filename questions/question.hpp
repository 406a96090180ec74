#pragma once

#include "calibrate/posterior/posterior.hpp"

namespace orrery::questions {

using calibrate::Candidate;
using calibrate::Estimate;
using calibrate::Posterior;
using calibrate::Prediction;
using model::Quantity;

/// Runs of any subject on one platform. Each alternative of a comparison is one of these.
struct Question {
  platforms::Platform platform;
  std::vector<scenarios::Run> runs{};
  model::Fidelity fidelity{};
  /// What sets it apart from the other alternatives.
  std::string name{};

  /// The fidelity for times that are set against each other. Unlike SimGrid, our own solver can
  /// time any run, so that their ratio shows no change of method.
  model::Fidelity common_fidelity() const {
    model::Fidelity common = fidelity;
    common.sharing = model::Sharing::fair;
    return common;
  }
};

}  // namespace orrery::questions
