#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/exchange.hpp"
#include "scenarios/run.hpp"

// The protocol between `orrery` and the programs that it launches.

namespace orrery::scenarios {

/// One thing for a program to measure.
struct Request {
  Run run;
  /// Graphs of other shapes that run at the same time, as with Task Bench's -and. MPI only.
  std::vector<Run> companions{};
  bool trace = false;
  /// Whether ranks that the launcher left on the same cores divide those cores among themselves.
  bool bind = true;
};

/// Throws InputError for a setting that only the models have.
void refuse_model_only(const Run& run);

/// Converts requests to and from a command line: KEY=VALUE..., with --and between requests, --with
/// before each companion, and --trace or --no-bind in a request that wants them. The text of
/// application files is included, since other nodes may not see the files.
std::vector<std::string> to_arguments(const std::vector<Request>& requests);
std::vector<Request> from_arguments(const std::vector<std::string>& arguments);

/// A stretch of one rank's time, counted from the start of the timed steps.
struct MeasuredSpan {
  long rank = 0;
  /// One of the rank's workers or threads.
  long lane = 0;
  /// "compute", "exchange", "copy", "wait" or "runtime".
  std::string activity;
  double start_seconds = 0;
  double end_seconds = 0;
};

struct Result {
  double seconds = 0;
  double setup_seconds = 0;
  Counts counts{};
  /// An N-body's final moment of inertia plus kinetic energy, for comparing runtimes.
  std::optional<double> answer{};
  /// An N-body's total energy at the start, summed by the run's `reduction`.
  std::optional<double> energy{};
  std::string hardware{};
  std::string libraries{};
  std::vector<MeasuredSpan> spans{};
  /// The timed tasks of each worker, rank by rank, or under MPP of each device. Empty for a probe.
  std::vector<long> worker_tasks{};
  /// The share of the time for which other jobs kept one of the run's threads from a core.
  std::optional<double> lost_cpu_share{};
  /// A rank's mean time in each phase of a described application.
  std::vector<double> phase_seconds{};
  /// The energy that the GPUs used in the timed steps, by their own counters. NaN if any lacks one.
  double gpu_joules = NAN;
};

/// Lines of tab-separated fields: one for each span, then one for the result.
std::string to_lines(const Result& result);

/// The line by which a program says why it is about to fail.
std::string failure_line(std::string_view message, bool bad_input);

/// Picks the result and failure lines out of a launcher's output, as it arrives in pieces.
class ResultReader {
 public:
  struct Failure {
    std::string message;
    bool bad_input = false;
  };

  /// The results that this piece completes, in the order of the requests.
  std::vector<Result> read(std::string_view piece);

  /// The first failure that was reported.
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  std::optional<Result> read_line(std::string_view line);

  std::string unfinished_line_;
  std::vector<MeasuredSpan> spans_;
  std::optional<Failure> failure_;
};

}  // namespace orrery::scenarios
