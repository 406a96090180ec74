#pragma once

#include <compare>
#include <string>
#include <vector>

namespace orrery {

/// A hardware thread, by the kernel's number.
struct Cpu {
  long socket = 0;
  long core = 0;
  int number = 0;

  auto operator<=>(const Cpu&) const = default;
};

/// Those that the calling thread may run on, in the order of sockets and cores.
std::vector<Cpu> usable_cpus();

/// The threads of one core count once.
long physical_cores(const std::vector<Cpu>& cpus);

/// Equal for processes that share the machine's CPUs, whatever their containers call the host.
std::string kernel_identity();

}  // namespace orrery
