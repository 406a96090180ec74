#pragma once

#include <span>
#include <vector>

#include "model/questions/predict.hpp"

namespace orrery::calibrate {

/// Runs on at most `max_nodes` of the model's platform that may bear on the questions: the
/// questions themselves on fewer nodes and at smaller sizes, and messages like theirs.
std::vector<scenarios::Run> candidates_for(const model::Model& model,
                                           std::span<const scenarios::Run> questions,
                                           std::span<const model::Prediction> answers,
                                           long max_nodes);

}  // namespace orrery::calibrate
