#pragma once

#include <nlohmann/json.hpp>

#include "model/model.hpp"

// Brings a stored model up to today's format as it is read.

namespace orrery::model {

/// Rewrites a document of format 1. Returns whether release 4f423c9 wrote it, in which case the
/// model that is read from it needs `simulate_stored_runs` too.
bool upgrade_keys(nlohmann::json& document);

/// Release 4f423c9 stored no message counts, and could fit a network that is faster than its links.
/// This counts the messages, and moves such a speed from the costs into the runs' residuals.
void simulate_stored_runs(Model& model);

}  // namespace orrery::model
