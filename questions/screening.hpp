#pragma once

#include <functional>

#include "questions/predict.hpp"

// Of the many runs that `advise` ranks, few are printed, and so most need not be simulated in full.

namespace orrery::model {

/// Like `predict`, but two kinds of run get only a short simulation, marked Prediction::is_rough:
/// those that mostly compute, and those surely beaten by another way to run the same problem under
/// the same runtime on no more nodes.
std::vector<Prediction> screen(const Model& model, const platforms::Platform& platform,
                               std::span<const scenarios::Run> runs, const Fidelity& fidelity);

/// Replaces the wanted rough predictions by those of `predict`. Returns false if there were none.
bool refine(const Model& model, const platforms::Platform& platform,
            std::span<const scenarios::Run> runs, const Fidelity& fidelity,
            std::vector<Prediction>& predictions,
            const std::function<bool(const Prediction&)>& is_wanted);

}  // namespace orrery::model
