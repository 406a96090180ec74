#pragma once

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
  double start_up_seconds = 0;
};

/// The largest run as predicted from the others alone.
struct LeftOut {
  StepAmounts described;
  /// The whole run's time over that of its replay, less 1, on a fast or a slow network.
  double time_error = 0;
};

struct Inference {
  /// The text of the application file and of the run table.
  std::string application;
  std::string timings;
  /// The largest first.
  std::vector<InferredRun> runs;
  /// Empty for a data-parallel job, which has one recording.
  std::optional<LeftOut> left_out;
  /// The file has them too.
  std::vector<std::string> caveats;
};

double relative_error(double predicted, double measured);

/// Takes three sizes or more, or one recording of a data-parallel job. Throws InputError for
/// recordings that are too few, do not match, or have no loop.
Inference infer_application(std::span<const recording::Recording> recordings,
                            const std::string& name);

}  // namespace orrery::calibrate
