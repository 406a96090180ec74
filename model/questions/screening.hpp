#pragma once

#include <functional>

#include "model/questions/predict.hpp"

// Of the many runs that `advise` ranks, few are printed, and so most need not be simulated in full.

namespace orrery::model {

/// As `predict`, but two kinds of run are left at a short simulation, and marked
/// Prediction::is_rough: those that do little but compute, and those that another way to run their
/// problem under their runtime surely beats on no more nodes.
std::vector<Prediction> screen(const Model& model, const platforms::Platform& platform,
                               std::span<const scenarios::Run> runs, const Fidelity& fidelity);

/// Replaces the rough predictions that are wanted by those of `predict`. False if there were none.
bool refine(const Model& model, const platforms::Platform& platform,
            std::span<const scenarios::Run> runs, const Fidelity& fidelity,
            std::vector<Prediction>& predictions,
            const std::function<bool(const Prediction&)>& is_wanted);

}  // namespace orrery::model
