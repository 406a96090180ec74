#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace orrery::real {

/// One process's use of its cores over a period. It is plain data, so that MPI can send it.
struct CpuUse {
  /// Equal for processes that may run on the same cores of one machine.
  std::size_t core_set = 0;
  /// A lower bound on how many of those cores were busy, on average.
  double busy_cores = 0;
  /// The process's own processor time over the wall time.
  double used_cores = 0;
  /// The largest share of the time that a thread waited for a core; negative if it is unknown.
  double waiting_share = -1;
  /// A lower bound on the largest share of any core's time that a hypervisor took for other guests.
  double stolen_share = 0;
};

/// Reads Linux's CPU accounting for this process, counting from the meter's construction.
class CpuMeter {
 public:
  CpuUse use() const;

 private:
  /// By thread.
  using Waits = std::map<std::string, double>;

  struct Ticks {
    long idle = 0;
    long stolen = 0;
  };

  static Waits waited_seconds();
  static double cpu_seconds();

  /// By CPU.
  static std::map<int, Ticks> ticks();

  std::map<int, Ticks> start_ticks_ = ticks();
  Waits start_waited_seconds_ = waited_seconds();
  double start_cpu_seconds_ = cpu_seconds();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The largest share of the time that a thread of the job waited while its cores ran something
/// else. Time that the job's threads wait only for each other does not count.
std::optional<double> lost_cpu_share(std::span<const CpuUse> processes);

}  // namespace orrery::real
