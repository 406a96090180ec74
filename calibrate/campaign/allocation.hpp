#pragma once

#include <string>
#include <vector>

namespace orrery::calibrate {

/// The nodes that runs may use.
struct Allocation {
  /// Such as "Slurm job 42" or "this machine", for messages.
  std::string source;
  /// The default for the run table's `machine`.
  std::string machine;
  /// Empty if only this machine is used.
  std::vector<std::string> hosts{};
  /// Cores, not hardware threads.
  long cores_per_node = 1;
  bool in_slurm = false;

  long nodes() const { return hosts.empty() ? 1 : std::ssize(hosts); }
};

/// The first of: `hosts` (names between commas), $ORRERY_HOSTS, the Slurm job, the PBS job, and
/// this machine.
Allocation find_allocation(const std::string& hosts = "");

/// The variable's value, or nothing.
std::string environment_text(const char* name);

}  // namespace orrery::calibrate
