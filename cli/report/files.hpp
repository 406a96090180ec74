#pragma once

#include "cli/report/chart.hpp"
#include "support/outputs.hpp"

// The files of a report, and which existing ones they may replace.

namespace orrery::cli::report {

extern const FileKind page_kind;
extern const FileKind chart_kind;

/// The chart as an SVG file.
std::string figure_text(const Chart& chart);

/// Each chart as SVG, and its data as CSV.
std::vector<OutputFile> figures_of(const std::vector<Chart>& charts,
                                   const std::filesystem::path& folder);

}  // namespace orrery::cli::report
