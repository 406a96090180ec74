#include "real/record/starpu/moment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <memory>

namespace orrery::recorder::starpu {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// The second number of that file, in nanoseconds. It stays 0 where the kernel does not count it.
double seconds_without_a_core() {
  static thread_local const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen("/proc/thread-self/schedstat", "re"), std::fclose);
  std::array<char, 80> text{};
  if (file == nullptr || ::pread(::fileno(file.get()), text.data(), text.size() - 1, 0) <= 0)
    return 0;
  const char* second = std::strchr(text.data(), ' ');
  return second == nullptr ? 0 : 1e-9 * static_cast<double>(std::strtoull(second, nullptr, 10));
}

}  // namespace

double Moment::wall_now_seconds() { return seconds_on(CLOCK_MONOTONIC); }

Moment Moment::now() {
  // Only the wall clock is quick to read, and the others cannot move far from it in this time.
  constexpr double fresh_seconds = 50e-6;
  static thread_local Moment last;
  double wall_seconds = wall_now_seconds();
  // The second try is for a thread that lost its core between the readings.
  for (int tries = 0; tries < 2 && wall_seconds > last.wall_seconds + fresh_seconds; ++tries) {
    last = {wall_seconds, seconds_on(CLOCK_THREAD_CPUTIME_ID), seconds_without_a_core()};
    wall_seconds = wall_now_seconds();
  }
  return {wall_seconds, last.running_seconds, last.queued_seconds};
}

double Moment::own_seconds_since(const Moment& start) const {
  return std::max(wall_seconds - start.wall_seconds - (queued_seconds - start.queued_seconds), 0.0);
}

}  // namespace orrery::recorder::starpu
