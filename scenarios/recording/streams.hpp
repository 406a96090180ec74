#pragma once

#include "scenarios/recording/recording.hpp"

namespace orrery::recording {

/// What one rank's file says of its GPUs.
struct GpuTimes {
  /// Equal for ranks that may share a GPU.
  std::string machine{};
  std::vector<Gpu> gpus{};
  std::vector<StreamKind> streams{};
  /// An event that uses a stream has the position of its own as its `first_share`.
  std::vector<GpuCall> calls{};
  /// They have the recording's sites.
  std::vector<GpuWork> works{};
};

/// Puts each rank's kernels, copies and calls of NCCL into streams, and finds what waits for what.
/// The time in a GPU's call that was no waiting becomes computing.
void add_streams(Recording& recording, std::span<GpuTimes> by_rank);

}  // namespace orrery::recording
