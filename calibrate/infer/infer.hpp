#pragma once

#include <optional>

#include "scenarios/recording/recording.hpp"

namespace orrery::calibrate {

/// Of all ranks in the mean step, with a collective as the messages of its algorithm. Computing is
/// the mean rank's.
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
  /// By the description, which was fitted to this run too.
  StepAmounts described;
};

struct Inference {
  /// The application file and the run table.
  std::string application;
  std::string timings;
  /// The largest first.
  std::vector<InferredRun> runs;
  /// The largest, as a description of the others alone predicts it. Nothing if they give none.
  std::optional<StepAmounts> left_out;
  std::vector<std::string> warnings;
};

double relative_error(double predicted, double measured);

/// Puts its descriptions in use. Throws InputError, with the part and the reason, for a program
/// that it cannot describe.
Inference infer_application(std::span<const recording::Recording> recordings,
                            const std::string& name);

}  // namespace orrery::calibrate
