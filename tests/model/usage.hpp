#pragma once

#include <sys/resource.h>

#include <chrono>
#include <functional>

#include "support/files.hpp"

namespace orrery::testing {

struct Usage {
  double seconds;
  double processor_seconds;
  double largest_child_megabytes;
};

inline Usage usage_of(const std::function<void()>& work) {
  const auto now = [] {
    Usage usage{
        std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(),
        0, 0};
    for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
      rusage used{};
      checked(::getrusage(who, &used), "read the usage");
      for (const timeval& time : {used.ru_utime, used.ru_stime}) {
        usage.processor_seconds +=
            static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
      }
      usage.largest_child_megabytes = static_cast<double>(used.ru_maxrss) / 1024;
    }
    return usage;
  };
  const Usage before = now();
  work();
  const Usage after = now();
  return {after.seconds - before.seconds, after.processor_seconds - before.processor_seconds,
          after.largest_child_megabytes};
}

}  // namespace orrery::testing
