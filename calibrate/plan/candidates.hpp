#pragma once

#include <span>
#include <vector>

#include "calibrate/posterior/posterior.hpp"

namespace orrery::calibrate {

/// Runs worth considering, on at most `max_nodes` of the model's platform: the questions themselves
/// on fewer nodes and at smaller sizes, and ping-pongs with message sizes like theirs.
std::vector<scenarios::Run> candidates_for(const model::Model& model,
                                           std::span<const scenarios::Run> questions,
                                           std::span<const Prediction> answers, long max_nodes);

}  // namespace orrery::calibrate
