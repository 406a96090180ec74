#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "scenarios/run.hpp"

namespace orrery::calibrate {

inline constexpr const char* gpu_shapes_variable = "ORRERY_GPU_SHAPES";

/// The real programs that were built, and what they see of this node.
class Installation {
 public:
  /// An empty `folder` means the programs that belong to the running `orrery`.
  explicit Installation(const std::filesystem::path& folder = {});

  /// What `orrery-mpi --describe` says; the defaults if it cannot run here.
  struct Facts {
    std::string mpi_library{};
    /// The launcher that came with that library, where it was built.
    std::string mpiexec{};
    long gpus = 0;
    std::string gpu_name{};
  };

  const Facts& facts() const;

  /// Times the launch shapes on this node's first GPU, and returns a value for gpu_shapes_variable.
  std::string tuned_gpu_shapes() const;

  bool has_program_for(const scenarios::Run& run) const;

  /// Throws InputError, saying what to install, if it was not built.
  std::filesystem::path program_for(const scenarios::Run& run) const;

 private:
  std::filesystem::path folder_;
  mutable std::optional<Facts> facts_;
};

/// Where PATH has that program.
std::optional<std::filesystem::path> find_in_path(const std::string& name);

}  // namespace orrery::calibrate
