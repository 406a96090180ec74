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

/// The real programs that were built, and what they see of this node.
class Installation {
 public:
  /// An empty `folder` means the programs that belong to the running `orrery`. They are looked for,
  /// and started, behind `prefix`: in a container, for one. If this node has no GPU, they are
  /// asked about the node that the words `to_compute_node` start a command on, if there are any.
  explicit Installation(const std::filesystem::path& folder = {}, Words prefix = {},
                        Words to_compute_node = {});

  const Words& prefix() const { return prefix_; }

  /// What `orrery-mpi --describe` says; the defaults if it cannot run here.
  struct Facts {
    /// Why it could not.
    std::string failure{};
    std::string mpi_library{};
    /// The launcher that came with that library, where it was built.
    std::string mpiexec{};
    /// The build's ORRERY_GPU and ORRERY_OPENMP_TARGET.
    std::string gpu_backend = "none";
    std::string openmp_target = "none";
    long gpus = 0;
    std::string gpu_name{};
    std::string gpu_library{};
    /// Each is two numbers with a space between.
    Words pairs_without_peer_access{};

    /// Whose rules its collectives follow.
    scenarios::Library library() const {
      return mpi_library.empty() || mpi_library.starts_with("Open MPI")
                 ? scenarios::Library::openmpi
                 : scenarios::Library::mpich;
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

  /// Where PATH has the proxy of LLVM's plugin, if that is installed.
  std::optional<std::filesystem::path> llvm_proxy() const;

 private:
  ProcessResult run_behind_prefix(const Words& command, double timeout_seconds,
                                  Words before = {}) const;
  Facts described(const Words& before) const;

  /// By file name. Throws InputError if the prefix starts nothing.
  const std::map<std::string, std::filesystem::path>& programs() const;

  std::filesystem::path folder_;
  Words prefix_;
  Words to_compute_node_;
  mutable std::optional<Facts> facts_;
  mutable std::optional<std::map<std::string, std::filesystem::path>> programs_;
};

/// Where PATH has that program.
std::optional<std::filesystem::path> find_in_path(const std::string& name);

}  // namespace orrery::calibrate
