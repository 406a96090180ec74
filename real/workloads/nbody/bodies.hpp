#pragma once

#include <cstddef>
#include <vector>

#include "real/device.hpp"
#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/blocks.hpp"
#include "scenarios/run.hpp"

// The N-body problem that every runtime solves, and the check of its answer.

namespace orrery::real {

inline constexpr double softening_length = 0.05;
inline constexpr double time_step = 0.01;

/// Consecutive bodies in host memory. Each takes scenarios::body_bytes() in every array.
struct HostBodies {
  std::vector<std::byte> positions{};
  std::vector<std::byte> velocities{};
  /// The accelerations of the last step; empty at the start.
  std::vector<std::byte> accelerations{};
};

/// A range of the run's seeded bodies, identical on every rank. Not for a simulated machine.
HostBodies initial_bodies(const scenarios::Run& run, scenarios::Range range);

/// Those bodies' initial energies, bitwise independent of the range. With more than 2,048 bodies
/// the potential is estimated from a sample. Not for a simulated machine.
std::vector<double> initial_energies(const scenarios::Run& run, scenarios::Range range);

/// Puts initial bodies into a device's memory and waits. Does nothing if
/// the device does not compute.
void load_bodies(Device& device, const scenarios::Run& run, scenarios::Range range,
                 std::byte* positions, std::byte* velocities);

/// Appends `count` bodies from a device's memory to `bodies`, unless the device does not compute.
void fetch_bodies(Device& device, const scenarios::Run& run, long count, const std::byte* positions,
                  const std::byte* velocities, const std::byte* accelerations, HostBodies& bodies);

/// Throws WrongAnswer unless these are the accelerations that the sources give the targets.
void check_forces(const scenarios::Run& run, std::span<const std::byte> targets,
                  std::span<const std::byte> sources, std::span<const std::byte> accelerations);

/// Takes all bodies as the last integration left them. Throws WrongAnswer unless sampled forces
/// match a double-precision sum and momentum is conserved. Returns the Result's `answer`.
double check_bodies(const scenarios::Run& run, const HostBodies& bodies);

}  // namespace orrery::real
