#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "calibrate/campaign/shell.hpp"
#include "scenarios/collectives/collective.hpp"
#include "scenarios/run.hpp"
#include "support/process.hpp"

namespace orrery::calibrate {

inline constexpr const char* llvm_proxy_name = "llvm-offload-mpi-proxy-device";

/// The benchmark programs that were built, and what they detect on this node.
class Installation {
 public:
  /// An empty `folder` means the programs installed with the running `orrery`. They are found and
  /// started through `prefix`, such as a container command. If this node has no GPU, they are
  /// queried on a compute node through the command prefix `to_compute_node`, if given.
  explicit Installation(const std::filesystem::path& folder = {}, Words prefix = {},
                        Words to_compute_node = {});

  const Words& prefix() const { return prefix_; }

  /// What `orrery-mpi --describe` says; the defaults if it cannot run here.
  struct Facts {
    /// Why it could not run.
    std::string failure{};
    std::string mpi_library{};
    /// The launcher that came with that library, at its path on the build machine.
    std::string mpiexec{};
    /// The build's ORRERY_GPU and ORRERY_OPENMP_TARGET.
    std::string gpu_backend = "none";
    std::string openmp_target = "none";
    long gpus = 0;
    std::string gpu_name{};
    std::string gpu_library{};
    /// Each is two GPU indices with a space between.
    Words pairs_without_peer_access{};

    /// The library whose algorithm rules its collectives follow.
    scenarios::Library library() const {
      const bool is_open_mpi = mpi_library.empty() || mpi_library.starts_with("Open MPI");
      return scenarios::library_named(is_open_mpi ? "openmpi" : "mpich", mpi_library);
    }
  };

  const Facts& facts() const;

  /// What `orrery-starpu --describe` says.
  struct StarpuFacts {
    std::string library{};
    bool has_gpu_workers = true;
  };

  StarpuFacts starpu_facts() const;

  /// Times the launch shapes on a node's first GPU, and returns a value for gpu_shapes_variable.
  std::string tuned_gpu_shapes() const;

  bool has_program_for(const scenarios::Run& run) const;

  /// Throws InputError, saying what to install, if it was not built.
  std::filesystem::path program_for(const scenarios::Run& run) const;

  /// The path of the proxy of LLVM's plugin, if that is in PATH.
  std::optional<std::filesystem::path> llvm_proxy() const;

 private:
  ProcessResult run_behind_prefix(const Words& command, double timeout_seconds,
                                  Words before = {}) const;
  Facts described(const Words& before) const;

  /// The programs found, by file name. Throws InputError if the prefix cannot start a command.
  const std::map<std::string, std::filesystem::path>& programs() const;

  std::filesystem::path folder_;
  Words prefix_;
  Words to_compute_node_;
  mutable std::optional<Facts> facts_;
  mutable std::optional<std::map<std::string, std::filesystem::path>> programs_;
};

std::optional<std::filesystem::path> find_in_path(const std::string& name);

}  // namespace orrery::calibrate
