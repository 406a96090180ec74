#include "real/cpu_meter.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "support/cpus.hpp"
#include "support/files.hpp"

namespace orrery::real {

CpuMeter::Waits CpuMeter::waited_seconds() {
  Waits waits;
  std::error_code no_threads;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", no_threads)) {
    double ran_nanoseconds = 0;
    double waited_nanoseconds = 0;
    if (std::ifstream(thread.path() / "schedstat") >> ran_nanoseconds >> waited_nanoseconds) {
      waits[thread.path()] = waited_nanoseconds * 1e-9;
    }
  }
  return waits;
}

double CpuMeter::cpu_seconds() {
  timespec time{};
  checked(::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time), "read the processor time");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::map<int, CpuMeter::Ticks> CpuMeter::ticks() {
  std::map<int, Ticks> all;
  std::ifstream accounts("/proc/stat");
  for (std::string line; std::getline(accounts, line) && line.starts_with("cpu");) {
    int cpu = 0;
    long idle = 0;
    long waiting_for_disk = 0;
    long stolen = 0;
    // The first line, a sum, has a space where the others have their number.
    if (line[3] != ' ' && std::sscanf(line.c_str(), "cpu%d %*d %*d %*d %ld %ld %*d %*d %ld", &cpu,
                                      &idle, &waiting_for_disk, &stolen) == 4) {
      all[cpu] = {idle + waiting_for_disk, stolen};
    }
  }
  return all;
}

CpuUse CpuMeter::use() const {
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start_;
  CpuUse use{.used_cores = (cpu_seconds() - start_cpu_seconds_) / wall.count()};
  for (const auto& [thread, seconds] : waited_seconds()) {
    const auto before = start_waited_seconds_.find(thread);
    const double waited = seconds - (before == start_waited_seconds_.end() ? 0 : before->second);
    use.waiting_share = std::max(use.waiting_share, std::clamp(waited / wall.count(), 0.0, 1.0));
  }
  cpu_set_t allowed;
  checked(::sched_getaffinity(0, sizeof allowed, &allowed), "read the core binding");
  // The counts are whole ticks and may be off by one, so never blame other jobs for that tick.
  const double share_a_tick = 1 / static_cast<double>(::sysconf(_SC_CLK_TCK)) / wall.count();
  for (const auto& [cpu, now] : ticks()) {
    const auto before = start_ticks_.find(cpu);
    if (!CPU_ISSET(cpu, &allowed) || before == start_ticks_.end()) continue;
    use.busy_cores += std::max(0.0, 1 - (now.idle - before->second.idle + 1) * share_a_tick);
    use.stolen_share =
        std::max(use.stolen_share, (now.stolen - before->second.stolen - 1) * share_a_tick);
  }
  use.core_set = std::hash<std::string>()(
      kernel_identity().append(reinterpret_cast<char*>(&allowed), sizeof allowed));
  return use;
}

std::optional<double> lost_cpu_share(std::span<const CpuUse> processes) {
  std::map<std::size_t, double> used_cores;
  for (const CpuUse& process : processes) used_cores[process.core_set] += process.used_cores;
  double lost = 0;
  for (const CpuUse& process : processes) {
    if (process.waiting_share < 0) return std::nullopt;
    const double others_cores = process.busy_cores - used_cores[process.core_set];
    lost = std::max({lost, std::min(process.waiting_share, others_cores), process.stolen_share});
  }
  return std::min(lost, 1.0);
}

}  // namespace orrery::real
