#pragma once

#include <optional>

#include "scenarios/recording/recording.hpp"

namespace orrery::calibrate {

/// Totals of all ranks in the mean step, counting a collective as its algorithm's messages.
/// Computing is the mean over ranks.
struct StepAmounts {
  double messages = 0;
  double bytes = 0;
  double computing_seconds = 0;
};

struct InferredRun {
  std::string recording;
  long ranks = 0;
  std::string grid;
  long steps = 0;
  StepAmounts measured;
  /// According to the inferred description, which was fitted to this run too.
  StepAmounts described;
};

struct Inference {
  /// The text of the application file and of the run table.
  std::string application;
  std::string timings;
  /// The largest first.
  std::vector<InferredRun> runs;
  /// The largest run as predicted from the others alone. Empty if they give no description.
  std::optional<StepAmounts> left_out;
  std::vector<std::string> warnings;
};

double relative_error(double predicted, double measured);

/// Registers its descriptions as the applications in use. Throws InputError, naming the part and
/// the reason, for a program that it cannot describe.
Inference infer_application(std::span<const recording::Recording> recordings,
                            const std::string& name);

}  // namespace orrery::calibrate
