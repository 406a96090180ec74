#include "support/cpus.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <system_error>

// The recorder also compiles this file, so it uses nothing else from the project.

namespace orrery {
namespace {

long topology_id(int cpu, const char* level, long otherwise) {
  long id = 0;
  std::ifstream file("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/topology/" + level);
  return file >> id ? id : otherwise;
}

}  // namespace

std::vector<Cpu> usable_cpus() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot read the core binding");
  std::vector<Cpu> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    // A core is identified by its first thread, since core_id repeats across a socket's dies.
    cpus.push_back({topology_id(cpu, "physical_package_id", 0),
                    topology_id(cpu, "thread_siblings_list", cpu), cpu});
  }
  std::ranges::sort(cpus);
  return cpus;
}

std::string kernel_identity() {
  std::string identity;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> identity;
  return identity;
}

long physical_cores(const std::vector<Cpu>& cpus) {
  std::set<long> cores;
  for (const Cpu& cpu : cpus) cores.insert(cpu.core);
  return std::ssize(cores);
}

}  // namespace orrery
