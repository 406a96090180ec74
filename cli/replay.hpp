#pragma once

#include "cli/question.hpp"
#include "cli/report/chart.hpp"

// What predict, explain and report do with --recording.

namespace orrery::cli {

void predict_recording(const QuestionOptions& options, const std::string& trace_file,
                       const std::string& format);
void explain_recording(const QuestionOptions& options, const std::string& format);
report::Page recording_page(const QuestionOptions& options);

}  // namespace orrery::cli
