#pragma once

#include "scenarios/run.hpp"

namespace orrery::calibrate {

/// Orders of magnitude, assumed until a pilot run has measured them. They are used to size and plan
/// measurements, never for predictions.
struct Speeds {
  struct Link {
    double latency_seconds;
    double bytes_per_second;
  };

  double core_pairs_per_second = 1e9;
  double gpu_pairs_per_second = 5e11;
  Link inside_node{1e-6, 5e9};
  Link between_nodes{5e-6, 1e9};
};

/// The time to start a launcher, MPI and the devices.
inline constexpr double launch_seconds = 1;

/// About how long the run's timed steps take.
double rough_seconds(const scenarios::Run& run, const Speeds& speeds);

}  // namespace orrery::calibrate
