#include "real/record/stopwatch.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <utility>

namespace orrery::recorder {
namespace {

/// Reading a CPU clock is a system call, and most of the cost of recording. A thread is taken to
/// have kept its core if it has read its own within the first time, or within the second once that
/// many readings in a row have shown that it does.
constexpr std::int64_t thread_clock_period_nanoseconds = 5'000;
constexpr std::int64_t own_core_period_nanoseconds = 1'000'000;
constexpr long readings_that_show_an_own_core = 500;
constexpr std::int64_t process_clock_period_nanoseconds = 200'000;
/// Less than this waits for a later lap, so that MPI's own idle threads add nothing to most calls.
constexpr std::int64_t least_work_nanoseconds = 100'000;

std::int64_t now(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) throw std::runtime_error("cannot read the clock");
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// The last reading of a thread's CPU clock.
struct ThreadClock {
  std::int64_t wall_nanoseconds = 0;
  std::int64_t cpu_nanoseconds = 0;
  /// What the laps since then were taken to use.
  std::int64_t assumed_nanoseconds = 0;
  long readings_on_its_core = 0;
};

thread_local ThreadClock own_clock;

/// The CPU time of the other living threads: in all, and of the busiest.
std::pair<double, double> other_threads_nanoseconds() {
  std::pair<double, double> found;
  std::error_code unreadable;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", unreadable)) {
    double nanoseconds = 0;
    if (task.path().filename() != std::to_string(::gettid()) &&
        std::ifstream(task.path() / "schedstat") >> nanoseconds)
      found = {found.first + nanoseconds, std::max(found.second, nanoseconds)};
  }
  return found;
}

}  // namespace

std::int64_t monotonic_nanoseconds() { return now(CLOCK_MONOTONIC); }

Stopwatch::Stopwatch()
    : first_nanoseconds_(now(CLOCK_MONOTONIC)),
      process_taken_nanoseconds_(now(CLOCK_PROCESS_CPUTIME_ID)) {
  own_clock = {first_nanoseconds_, now(CLOCK_THREAD_CPUTIME_ID)};
}

Lap Stopwatch::lap(bool is_alone_in_mpi, bool is_of_gpu) {
  const std::int64_t end = now(CLOCK_MONOTONIC);
  const std::int64_t wall = end - std::exchange(last_nanoseconds_, end);
  ThreadClock& own = own_clock;
  const std::int64_t unread = end - own.wall_nanoseconds;
  if (unread < (!is_of_gpu && own.readings_on_its_core < readings_that_show_an_own_core
                    ? thread_clock_period_nanoseconds
                    : own_core_period_nanoseconds)) {
    own.assumed_nanoseconds += wall;
    return {wall, wall};
  }
  const std::int64_t cpu = now(CLOCK_THREAD_CPUTIME_ID);
  const std::int64_t used = cpu - own.cpu_nanoseconds;
  process_taken_nanoseconds_ += used;
  Lap lap{wall, std::clamp<std::int64_t>(used - own.assumed_nanoseconds, 0, wall)};
  if (is_alone_in_mpi && end - process_read_nanoseconds_ > process_clock_period_nanoseconds) {
    process_read_nanoseconds_ = end;
    lap.workers_nanoseconds = take_workers_nanoseconds();
  }
  last_nanoseconds_ = now(CLOCK_MONOTONIC);
  reading_nanoseconds_ += last_nanoseconds_ - end;
  // A thread whose time is up loses its core in that system call, and uses none of it meanwhile.
  own = {last_nanoseconds_, cpu,
         std::min(last_nanoseconds_ - end, thread_clock_period_nanoseconds / 10),
         unread - used < thread_clock_period_nanoseconds + unread / 20
             ? own.readings_on_its_core + 1
             : 0};
  return lap;
}

std::int64_t Stopwatch::take_workers_nanoseconds() {
  const std::int64_t untaken = now(CLOCK_PROCESS_CPUTIME_ID) - process_taken_nanoseconds_;
  if (untaken < least_work_nanoseconds) return 0;
  process_taken_nanoseconds_ += untaken;
  workers_nanoseconds_ += untaken;
  if (workers_nanoseconds_ < next_census_nanoseconds_) return untaken;
  next_census_nanoseconds_ = 2 * workers_nanoseconds_;
  // Threads that have ended cannot be counted, so the count stands if they did most of the work.
  const auto [all, busiest] = other_threads_nanoseconds();
  if (2 * all > static_cast<double>(workers_nanoseconds_)) workers_ = std::lround(all / busiest);
  return untaken;
}

}  // namespace orrery::recorder
