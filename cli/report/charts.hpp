#pragma once

#include "calibrate/fit/validate.hpp"
#include "cli/question.hpp"
#include "cli/report/chart.hpp"

namespace orrery::cli::report {

/// All that the charts are drawn from.
struct Findings {
  Question question;
  /// One for each of the question's runs.
  std::vector<model::Prediction> predictions;
  /// Measured runs that the model was not fitted on.
  std::vector<calibrate::Comparison> held_out;
};

/// A measured run beside the model's time for it.
struct Measured {
  scenarios::Run run;
  double seconds;
  double model_seconds;
  const char* status;
};

std::vector<Measured> measured_runs(const Findings& findings);

/// The colours that can be told apart.
inline constexpr std::size_t most_series = 8;

/// For each run, the values that set it apart from the others, whatever the `ignored` columns say.
std::vector<std::string> labels_of(std::vector<scenarios::Run> runs,
                                   const std::vector<std::string>& ignored);

// About the question: scaling.cpp.
std::vector<Chart> scaling_charts(const Findings& findings);
Chart breakdown_chart(const Findings& findings);
Chart phase_chart(const Findings& findings);
Chart timeline_chart(const Findings& findings);
Chart timeline_chart_of(Timeline timeline);

// About the model: calibration.cpp.
Chart accuracy_chart(const Findings& findings);
Chart metg_chart(const Findings& findings);
Chart roofline_chart(const Findings& findings);
std::vector<Chart> probe_charts(const Findings& findings);

}  // namespace orrery::cli::report
