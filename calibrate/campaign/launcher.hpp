#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "calibrate/campaign/allocation.hpp"
#include "calibrate/campaign/installation.hpp"
#include "scenarios/result.hpp"
#include "support/process.hpp"

namespace orrery::calibrate {

struct LauncherOptions {
  /// auto, openmpi, mpich, srun, or a shell command with {program} in it.
  std::string launcher = "auto";
  /// Put before the program on a built-in launcher's command line.
  std::vector<std::string> arguments{};
  std::string hosts{};
  std::string program_folder{};
  bool unbound = false;
  /// A command, such as "apptainer exec image.sif", that is put in front of every program.
  std::string prefix{};
};

/// Turns requests into the command that runs them in the allocation.
class Launcher {
 public:
  explicit Launcher(LauncherOptions options);

  const Allocation& allocation() const { return allocation_; }
  const Installation& installation() const { return installation_; }

  /// Throws InputError if it is clear beforehand that the run cannot be measured here.
  void check(const scenarios::Run& run) const;

  /// The requests must have the same launch_key.
  ProcessRequest command(std::vector<scenarios::Request> requests) const;

  /// The program that starts ranks, or the user's own command.
  std::string name() const;

 private:
  enum class Kind : std::uint8_t { openmpi, mpich, srun, shell };

  Kind choose_kind() const;
  std::string mpiexec() const;
  std::string host_list(scenarios::Range nodes) const;
  Words launcher_words(const scenarios::Run& run) const;
  Words ranks_on(scenarios::Range nodes, long ranks) const;
  std::string shell_command(const scenarios::Run& run) const;
  Words started(const scenarios::Run& run, const Words& program) const;
  Words started_beside_proxies(const scenarios::Run& run, const Words& program) const;

  LauncherOptions options_;
  Allocation allocation_;
  Installation installation_;
  Kind kind_;
};

/// Equal for runs that one launch can measure.
std::string launch_key(const scenarios::Run& run);

}  // namespace orrery::calibrate
