#pragma once

#include <memory>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/forms/kernel.hpp"
#include "scenarios/forms/program.hpp"

namespace orrery::scenarios {

/// The force kernel, then the integration kernel.
std::vector<Kernel> body_kernels(const Run& run);

/// `both_sides` is for symmetric forces between two blocks, which also act on the sources.
inline Work force_work(long targets, long sources, bool both_sides = false) {
  return {.kernel = 0,
          .units = static_cast<double>(both_sides ? 2 * sources : sources),
          .items = targets};
}

inline Work integration_work(long bodies, bool extra_launch) {
  return {.kernel = 1, .extra_launch = extra_launch, .units = static_cast<double>(bodies)};
}

/// The N-body's functions. Each comment lists the operands in order.
struct BodyFunction {
  enum : int {
    /// Targets, sources, accelerations, and reactions if there are any.
    forces,
    /// Positions, moved positions, velocities, accelerations.
    integrate,
    /// Accelerations, reactions.
    add_reactions,
    /// Moved positions, velocities, accelerations, all positions.
    body_step
  };
};

struct BodyScalars {
  Precision precision = Precision::fp32;
  long targets = 0;
  long sources = 0;
  /// The position of the first target within the targets' operand.
  long first_target = 0;
  Forces forces = Forces::one_sided;
  bool accumulate = false;
};

/// The handles of the N-body's flow: four arrays, each split into one block per worker.
struct BodyHandles {
  long blocks;

  Handle positions(long step, long block) const { return step % 2 * blocks + block; }
  Handle velocities(long block) const { return 2 * blocks + block; }
  Handle accelerations(long block) const { return 3 * blocks + block; }
  long block_of(Handle handle) const { return handle % blocks; }
};

/// The handles of the force kernel's probe, for each rank.
struct ForceProbeHandles {
  enum Array : std::uint8_t { positions, accelerations, reactions, count };

  static Handle of(long rank, Array array) { return rank * count + array; }
};

/// The probe's targets are its first sources. For symmetric forces between two blocks, they come
/// after the sources instead.
inline long first_probed_target(const Run& run) {
  const long sources = run[arguments::bodies];
  return is_symmetric(run) && run[arguments::targets] != sources ? sources : 0;
}

inline long probed_bodies(const Run& run) {
  return std::max(run[arguments::bodies], first_probed_target(run) + run[arguments::targets]);
}

/// Every step waits for every rank, so it is enough to simulate this many.
inline constexpr long settling_body_steps = 6;

std::unique_ptr<TaskFlow> body_flow(const Instance& instance);

/// Only the models use this program, so it has no data. The code that really runs is in
/// real/mpi/nbody/, and serves as a check on it.
std::unique_ptr<Program> body_program(const Instance& instance);

}  // namespace orrery::scenarios
