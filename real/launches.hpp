#pragma once

#include <cstddef>
#include <span>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/run.hpp"

// The work that a device can be given, as plain values over raw pointers into its own memory.

namespace orrery::real {

// Positions, velocities, accelerations and reactions all take scenarios::body_bytes() a body.

/// Adds to, or replaces, the accelerations of `targets` with the pull of `sources`.
struct ForceLaunch {
  scenarios::Precision precision = scenarios::Precision::fp32;
  const std::byte* targets = nullptr;
  long target_count = 0;
  const std::byte* sources = nullptr;
  long source_count = 0;
  std::byte* accelerations = nullptr;
  bool accumulate = false;
  /// Symmetric forces compute each pair once. Then either the sources are the targets themselves,
  /// or they are other bodies and the pull on them replaces `reactions`.
  scenarios::Forces forces = scenarios::Forces::one_sided;
  std::byte* reactions = nullptr;
};

/// One leapfrog step: kicks the velocities, then drifts. `moved` may be `positions`.
struct IntegrateLaunch {
  scenarios::Precision precision = scenarios::Precision::fp32;
  const std::byte* positions = nullptr;
  std::byte* moved = nullptr;
  std::byte* velocities = nullptr;
  const std::byte* accelerations = nullptr;
  long count = 0;
};

/// Adds reactions that were computed elsewhere to accelerations.
struct AddLaunch {
  scenarios::Precision precision = scenarios::Precision::fp32;
  std::byte* accelerations = nullptr;
  const std::byte* reactions = nullptr;
  long count = 0;
};

/// What a graph's task expects to read: the output of `point` in the step before.
struct TaskInput {
  long point = 0;
  const std::byte* data = nullptr;
};

/// A task checks its inputs, runs its kernel and writes its output, which is none of the inputs.
/// Buffers are aligned to 8 bytes and need no initial content.
struct GraphTask {
  long graph = 0;
  long step = 0;
  long point = 0;
  scenarios::GraphKernel kernel = scenarios::GraphKernel::empty;
  long iterations = 0;
  long samples = 0;
  long output_bytes = 0;
  long scratch_bytes = 0;
  /// The list is in ordinary memory, and is needed only until the launch returns.
  std::span<const TaskInput> inputs{};
  std::byte* output = nullptr;
  std::byte* scratch = nullptr;
};

}  // namespace orrery::real
