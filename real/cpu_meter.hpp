#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace orrery::real {

/// What one process got of its cores over a stretch of time. Plain data, so that MPI can carry it.
struct CpuUse {
  /// Equal for processes that may run on the same cores of one machine.
  std::size_t core_set = 0;
  /// Of those, how many were working on average, at the least.
  double busy_cores = 0;
  /// The process's own processor time over the wall time.
  double used_cores = 0;
  /// Of the thread that waited longest for a core. Negative where the kernel does not say.
  double waiting_share = -1;
  /// Of the core that a hypervisor kept longest for other machines, at the least.
  double stolen_share = 0;
};

/// Reads the kernel's accounts of this process, from the moment that it is made.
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

/// The largest share of the time that a thread of the job waited while its cores worked for
/// something else. Threads that only wait for each other have lost nothing.
std::optional<double> lost_cpu_share(std::span<const CpuUse> processes);

}  // namespace orrery::real
