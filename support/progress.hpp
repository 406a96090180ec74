#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

/// Prints "warning: ..." on standard error.
void warn(std::string_view message);

/// While it lasts, the calling thread's warnings are added to a list instead of being printed.
class WarningCollector {
 public:
  explicit WarningCollector(std::vector<std::string>& warnings);
  ~WarningCollector();
  WarningCollector(const WarningCollector&) = delete;
  WarningCollector& operator=(const WarningCollector&) = delete;

 private:
  std::vector<std::string>* outer_;
};

/// A progress bar on standard error, shown once work turns out to be long. If that is not a
/// terminal, it prints a plain line now and then.
class Progress {
 public:
  Progress(std::string title, std::size_t total);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void advance(std::size_t count = 1, std::string_view detail = {});

 private:
  using Clock = std::chrono::steady_clock;

  std::string title_;
  std::size_t total_;
  std::size_t done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_shown_ = start_;
};

}  // namespace orrery
