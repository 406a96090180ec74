#pragma once

#include "cli/report/findings.hpp"

namespace orrery::cli::report {

// Against the node count, and against the first alternative: scaling.cpp.
std::vector<Chart> scaling_charts(const Findings& findings);
std::vector<Chart> consumption_charts(const Findings& findings);
Chart alternatives_chart(const Findings& findings);

// Where the time goes: breakdown.cpp.
Chart breakdown_chart(const Findings& findings);
Chart phase_chart(const Findings& findings);
Chart timeline_chart(const Findings& findings);
Chart rank_chart(const calibrate::Prediction& prediction);
Chart tolerance_chart(const questions::Explanation& explanation);

// metg.cpp.
Chart metg_chart(const Findings& findings);

// About the model: calibration.cpp.
Chart accuracy_chart(const Findings& findings);
Chart roofline_chart(const Findings& findings);
std::vector<Chart> probe_charts(const Findings& findings);

// summary.cpp.
std::string job_in_words(const scenarios::Run& run);
std::vector<std::string> alerts_of(const Findings& findings);
std::vector<std::string> summary_of(const Findings& findings);

// page.cpp.
Page page_of(const Findings& findings);

}  // namespace orrery::cli::report
