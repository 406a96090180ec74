#pragma once

#include "model/simulation/simulate.hpp"

namespace orrery::model {

/// A recorded graph's codelets are parameters while it is simulated. This makes Outcome::kernels of
/// them, and puts the doubts about their speed in their place. `all_seconds` is by ParameterId.
void name_codelets(Outcome& outcome, const scenarios::Run& resolved, const Parameters& parameters,
                   const platforms::Node& node, std::span<const double> all_seconds);

}  // namespace orrery::model
