#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

struct ProcessRequest {
  /// The program, looked up in PATH, and its arguments. No shell sees them.
  std::vector<std::string> arguments{};
  /// Added to this process's environment.
  std::map<std::string, std::string> environment{};
  std::optional<double> timeout_seconds{};
  /// Polled a few times a second; the process is stopped once it returns true.
  std::function<bool()> should_stop{};
  /// Receives standard output as it arrives, which then does not go into the result.
  std::function<void(std::string_view)> on_output{};
};

struct ProcessResult {
  /// 128 + the signal's number if a signal ended it; 127 if it could not be started.
  int exit_code = 0;
  bool timed_out = false;
  std::string output;
  std::string errors;
};

/// Runs a program in a process group of its own, which is stopped when it times out or when the
/// caller dies, even by SIGKILL.
ProcessResult run_process(const ProcessRequest& request);

/// Runs a program on this process's own streams and terminal, forwards the signals that would end
/// this process, and returns its exit code as above. It uses only `arguments` and `environment`.
int run_in_foreground(const ProcessRequest& request);

/// Runs `work` in a forked copy of this process, so that an abort in a library cannot end the
/// caller. What it returns is the result's output. An exception becomes the result's errors,
/// with exit code 2 for an InputError and 1 otherwise.
ProcessResult run_forked(const std::function<std::string()>& work);

/// The same for `count` pieces of work, started in order, `at_once` at a time. `finished` gets
/// each result as it arrives.
void run_forked(std::size_t count, std::size_t at_once,
                const std::function<std::string(std::size_t)>& work,
                const std::function<void(std::size_t, ProcessResult)>& finished);

/// A child inherits the locks that other threads hold, and would wait for them forever. So a thread
/// that has one of these forks only while all others that have one are waiting for their children.
/// It must not wait for a lock that one of those holds.
class ForkSafety {
 public:
  ForkSafety();
  ~ForkSafety();
  ForkSafety(const ForkSafety&) = delete;
  ForkSafety& operator=(const ForkSafety&) = delete;
};

/// Returns the output of forked work. Rethrows its error, or throws one that says how `what` died.
const std::string& output_of(const ProcessResult& result, const std::string& what);

/// The number of cores that this process may run on.
std::size_t usable_cores();

}  // namespace orrery
