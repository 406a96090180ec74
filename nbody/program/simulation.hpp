#pragma once

#include <memory>
#include <string>

#include "nbody/program/snapshot.hpp"

namespace orrery::nbody {

struct SimulationOptions {
  bool on_gpu = false;
  bool symmetric = false;
  long threads = 1;
};

/// Bodies on one device, advanced by kick-drift-kick leapfrog. Every step ends with velocities and
/// positions synchronised, so stopping for a snapshot changes no bit of what follows.
class Simulation {
 public:
  virtual ~Simulation() = default;

  virtual void step() = 0;
  /// Waits for the device, as `energy` does.
  virtual Snapshot snapshot() const = 0;
  virtual double energy() const = 0;
  virtual std::string device_name() const = 0;
};

/// Whether this build has GPU kernels, and this machine a GPU.
bool can_simulate_on_gpu();

/// Throws InputError if the first forces are wrong, as when the units overflow the precision.
std::unique_ptr<Simulation> make_simulation(const Snapshot& start,
                                            const SimulationOptions& options);

}  // namespace orrery::nbody
