#pragma once

#include "calibrate/fit/validate.hpp"
#include "cli/table.hpp"

// Tables about fits and comparisons, which several commands and the report show.

namespace orrery::cli {

/// Each parameter with its unit, 90% range and origin: the model's, and then `more`.
Table parameter_table(const model::Model& model, const std::vector<model::Parameter>& more = {});

/// Each fitted run, measured and simulated.
Table residual_table(const model::Model& model);

/// The same, summarised for each workload, runtime and node count.
Table residual_summary(const model::Model& model);

/// A rank's mean time in each phase, and outside all of them, which add up to the predicted time.
Table phase_table(const calibrate::Prediction& prediction);

/// Each run that was held out, measured and predicted.
Table comparison_table(const std::vector<calibrate::Comparison>& comparisons);

/// Error and coverage for each node count and for all, beside those of ideal scaling.
Table accuracy_table(const std::vector<calibrate::Comparison>& comparisons);

}  // namespace orrery::cli
