#pragma once

#include "cli/question.hpp"

// What predict, explain and report do with --recording.

namespace orrery::cli {

void predict_recording(const QuestionOptions& options, const std::string& trace_file,
                       const std::string& format);
void explain_recording(const QuestionOptions& options, const std::string& format);
void report_recording(const QuestionOptions& options, const std::string& page_file);

}  // namespace orrery::cli
