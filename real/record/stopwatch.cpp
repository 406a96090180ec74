#include "real/record/stopwatch.hpp"

#include <algorithm>
#include <ctime>
#include <stdexcept>
#include <utility>

namespace orrery::recorder {
namespace {

/// A rank that does less than this between two polls is waiting, and not computing.
constexpr std::int64_t spin_nanoseconds = 2'000;

std::int64_t now(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) throw std::runtime_error("cannot read the clock");
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

Stopwatch::Stopwatch() {
  std::array<Reading, 31> idle;
  for (Reading& reading : idle) {
    lap(false);
    reading = lap(true);
  }
  for (const auto clock : {&Reading::wall_nanoseconds, &Reading::thread_nanoseconds}) {
    std::ranges::sort(idle, {}, clock);
    overhead_.*clock = idle[idle.size() / 2].*clock;
  }
}

Stopwatch::Reading Stopwatch::lap(bool wall_first) {
  Reading reading{wall_first ? now(CLOCK_MONOTONIC) : 0, now(CLOCK_THREAD_CPUTIME_ID),
                  ::pthread_self()};
  if (!wall_first) reading.wall_nanoseconds = now(CLOCK_MONOTONIC);
  const Reading before = std::exchange(last_, reading);
  const std::int64_t wall = reading.wall_nanoseconds - before.wall_nanoseconds;
  const bool is_same_thread = ::pthread_equal(reading.thread, before.thread) != 0;
  return {wall, is_same_thread ? reading.thread_nanoseconds - before.thread_nanoseconds : wall};
}

void Stopwatch::enter(bool polls) {
  const Reading gap = lap(true);
  const auto net = [&](auto clock) {
    return std::max<std::int64_t>(gap.*clock - overhead_.*clock, 0);
  };
  const bool spins =
      polls && follows_empty_poll_ && net(&Reading::thread_nanoseconds) < spin_nanoseconds;
  const std::int64_t computing = spins ? 0 : net(&Reading::wall_nanoseconds);
  spinning_nanoseconds_ = spins ? gap.wall_nanoseconds : 0;
  pending_.in_mpi_nanoseconds += gap.wall_nanoseconds - computing;
  pending_.wall_nanoseconds += computing;
  pending_.thread_nanoseconds += spins ? 0 : net(&Reading::thread_nanoseconds);
}

std::int64_t Stopwatch::leave(Outcome outcome) {
  const Reading call = lap(false);
  follows_empty_poll_ = outcome == Outcome::empty_poll;
  if (outcome == Outcome::unmodelled) {
    pending_.wall_nanoseconds += call.wall_nanoseconds;
    pending_.thread_nanoseconds += call.thread_nanoseconds;
  } else {
    pending_.in_mpi_nanoseconds += call.wall_nanoseconds;
  }
  return call.wall_nanoseconds + spinning_nanoseconds_;
}

recording::Interval Stopwatch::take() { return std::exchange(pending_, {}); }

}  // namespace orrery::recorder
