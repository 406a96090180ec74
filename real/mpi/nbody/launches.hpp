#pragma once

#include "real/device.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

// The N-body's functions, over raw pointers into a device's own memory. Any count may be zero.

namespace orrery::real::mpi {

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
  /// Symmetric forces compute each pair once. Either the sources are then the targets themselves,
  /// or they are other bodies and the pull on them overwrites `reactions`.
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

void launch(Device& device, const ForceLaunch& forces);
void launch(Device& device, const IntegrateLaunch& integration);
void launch(Device& device, const AddLaunch& addition);

}  // namespace orrery::real::mpi
