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
};

/// Turns requests into the command that runs them in the allocation.
class Launcher {
 public:
  explicit Launcher(LauncherOptions options);

  const Allocation& allocation() const { return allocation_; }
  const Installation& installation() const { return installation_; }

  /// Throws InputError if the run cannot be measured here, as far as that shows beforehand.
  void check(const scenarios::Run& run) const;

  /// The requests must have the same launch_key.
  ProcessRequest command(std::vector<scenarios::Request> requests) const;

  /// Whether LLVM's MPI proxy plugin is installed.
  static bool has_llvm_plugin();

 private:
  enum class Kind : std::uint8_t { openmpi, mpich, srun, shell };

  Kind choose_kind() const;
  std::string mpiexec() const;
  std::string hosts_of(const scenarios::Run& run, const std::string& suffix = "") const;
  std::vector<std::string> placement(const scenarios::Run& run) const;
  std::string shell_command(const scenarios::Run& run) const;

  LauncherOptions options_;
  Allocation allocation_;
  Installation installation_;
  Kind kind_;
};

/// Equal for runs that one launch can measure.
std::string launch_key(const scenarios::Run& run);

/// The nodes that a run occupies, with that of MPP's head.
long nodes_needed(const scenarios::Run& run);

/// Words as a shell reads them back.
std::string shell_words(const std::vector<std::string>& words);

}  // namespace orrery::calibrate
