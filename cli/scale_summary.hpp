#pragma once

#include "questions/scale_recordings.hpp"

namespace orrery::cli {

/// What `scale` found, in paragraphs.
std::vector<std::string> scale_summary(const questions::Scaled& scaled,
                                       std::optional<long> planned_runs);
std::vector<std::string> scale_summary(const questions::ScaledRecordings& scaled,
                                       std::optional<long> planned_runs);

/// Asks whether --weak was meant, or was not, if the times raise that doubt.
std::optional<std::string> doubt_about_growth(const questions::Scaled& scaled);

}  // namespace orrery::cli
