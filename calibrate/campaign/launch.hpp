#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "calibrate/campaign/launcher.hpp"

namespace orrery::calibrate {

/// While it exists, Ctrl-C, SIGTERM and SIGHUP stop the launch in progress instead of the process.
class Interruption {
 public:
  Interruption();
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  static bool happened();
};

/// How one launch ended.
struct LaunchOutcome {
  /// The number of requests that gave results, counting from the first.
  std::size_t finished = 0;
  /// Why the next request gave no result. Empty if all did, or if the launch was told to stop.
  std::optional<scenarios::ResultReader::Failure> failure{};
};

/// Runs the requests in one launch, and passes on each result as it comes, until `on_result`
/// returns false. A request that takes longer than `timeout_seconds`, or than a generous default,
/// is taken to hang.
LaunchOutcome launch(const Launcher& launcher, const std::vector<scenarios::Request>& requests,
                     std::optional<double> timeout_seconds,
                     const std::function<bool(std::size_t, const scenarios::Result&)>& on_result);

/// Runs one request, for a command that keeps no table. Throws if it fails.
scenarios::Result launch_one(const Launcher& launcher, const scenarios::Request& request,
                             std::optional<double> timeout_seconds);

}  // namespace orrery::calibrate
