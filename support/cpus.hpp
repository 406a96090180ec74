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

/// The CPUs that the calling thread may run on, sorted by socket and core.
std::vector<Cpu> usable_cpus();

/// The threads of one core count once.
long physical_cores(const std::vector<Cpu>& cpus);

/// An identifier that is equal for processes sharing the machine's CPUs, whatever their containers
/// call the host.
std::string kernel_identity();

}  // namespace orrery
