#pragma once

#include "cli/table.hpp"
#include "questions/explain.hpp"

// The tables of an explanation that `explain` and the report both show.

namespace orrery::cli {

/// Each row starts with a name, its seconds and their percentage. The longest come first.
Table rank_table(const calibrate::Prediction& prediction);
Table call_table(const calibrate::Prediction& prediction);
Table exposed_table(const calibrate::Prediction& prediction);
Table kernel_table(const calibrate::Prediction& prediction);

std::string parallelism_in_words(const questions::Parallelism& parallelism);

Table tolerance_table(const questions::Tolerances& tolerances);
std::string tolerances_in_words(const questions::Tolerances& tolerances);

}  // namespace orrery::cli
