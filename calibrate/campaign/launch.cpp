#include "calibrate/campaign/launch.hpp"

#include <array>
#include <chrono>
#include <csignal>

#include <fmt/format.h>

#include "calibrate/campaign/duration.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP};
volatile std::sig_atomic_t interrupted = 0;
std::array<void (*)(int), stop_signals.size()> earlier_handlers{};

double default_timeout_seconds(const scenarios::Run& run) {
  return 300 + 20 * rough_seconds(run, Speeds{});
}

/// What a failed launcher printed. The cause is at the start or the end, with backtraces between.
std::string last_words(const ProcessResult& process) {
  constexpr std::size_t end_bytes = 1000;
  const std::string_view errors = trimmed(process.errors);
  if (errors.size() <= 2 * end_bytes) return errors.empty() ? "" : fmt::format(":\n{}", errors);
  return fmt::format(":\n{}\n...\n{}", errors.substr(0, end_bytes),
                     errors.substr(errors.size() - end_bytes));
}

}  // namespace

Interruption::Interruption() {
  interrupted = 0;
  for (std::size_t index = 0; index < stop_signals.size(); ++index) {
    earlier_handlers[index] = std::signal(stop_signals[index], [](int) { interrupted = 1; });
    // An ignored signal stays ignored, as under nohup.
    if (earlier_handlers[index] == SIG_IGN) std::signal(stop_signals[index], SIG_IGN);
  }
}

Interruption::~Interruption() {
  for (std::size_t index = 0; index < stop_signals.size(); ++index) {
    std::signal(stop_signals[index], earlier_handlers[index]);
  }
}

bool Interruption::happened() { return interrupted != 0; }

LaunchOutcome launch(const Launcher& launcher, const std::vector<scenarios::Request>& requests,
                     std::optional<double> timeout_seconds,
                     const std::function<bool(std::size_t, const scenarios::Result&)>& on_result) {
  LaunchOutcome outcome;
  scenarios::ResultReader reader;
  auto last_progress = Clock::now();
  std::optional<double> hung_after_seconds;
  bool enough = false;

  ProcessRequest command = launcher.command(requests);
  command.on_output = [&](std::string_view piece) {
    for (const scenarios::Result& result : reader.read(piece)) {
      // A launcher of the wrong MPI starts separate jobs, which each print every result.
      if (outcome.finished < requests.size() && !on_result(outcome.finished++, result))
        enough = true;
      last_progress = Clock::now();
    }
  };
  command.should_stop = [&] {
    constexpr double shutdown_seconds = 30;
    const double limit_seconds =
        outcome.finished == requests.size() || reader.failure()
            ? shutdown_seconds
            : timeout_seconds.value_or(default_timeout_seconds(requests[outcome.finished].run));
    if (Clock::now() - last_progress > std::chrono::duration<double>(limit_seconds)) {
      hung_after_seconds = limit_seconds;
    }
    return hung_after_seconds || enough || Interruption::happened();
  };
  const ProcessResult process = run_process(command);

  if (outcome.finished == requests.size() || enough || Interruption::happened()) return outcome;
  if (reader.failure()) {
    outcome.failure = reader.failure();
  } else if (hung_after_seconds) {
    outcome.failure = {
        fmt::format("stopped after {:.0f} s with no result; if it was only slow, "
                    "raise --timeout",
                    *hung_after_seconds)};
  } else {
    outcome.failure = {fmt::format("{} ended with exit code {} and no result{}",
                                   command.arguments.front(), process.exit_code,
                                   last_words(process))};
  }
  return outcome;
}

scenarios::Result launch_one(const Launcher& launcher, const scenarios::Request& request,
                             std::optional<double> timeout_seconds) {
  launcher.check(request.run);
  const Interruption interruption;
  scenarios::Result result;
  const LaunchOutcome outcome = launch(launcher, {request}, timeout_seconds,
                                       [&](std::size_t, const scenarios::Result& measured) {
                                         result = measured;
                                         return true;
                                       });
  if (outcome.failure && outcome.failure->bad_input) throw InputError(outcome.failure->message);
  if (outcome.finished == 0) {
    throw std::runtime_error(outcome.failure ? outcome.failure->message : "interrupted");
  }
  return result;
}

}  // namespace orrery::calibrate
