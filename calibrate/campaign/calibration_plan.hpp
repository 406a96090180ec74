#pragma once

#include <vector>

#include "calibrate/campaign/campaign.hpp"
#include "calibrate/campaign/duration.hpp"
#include "platforms/platform.hpp"

namespace orrery::calibrate {

/// What a calibration may use.
struct Resources {
  long nodes = 1;
  long cores = 1;
  long gpus = 0;
  /// One run for each runtime that is built, with its runtime and variant.
  std::vector<scenarios::Run> runtimes{};
  /// The user gave the number of GPUs; it was not detected.
  bool gpus_were_given = false;
  /// The defaults unless StarPU is among the runtimes.
  Installation::StarpuFacts starpu{};
  scenarios::Library library = scenarios::Library::openmpi;
};

/// A few short runs that are the same on every machine, and tell how long to make the others.
std::vector<scenarios::Run> pilot_runs(const Resources& resources);

/// Uses only the first row of each pilot run, so that a resumed calibration makes the same plan.
Speeds speeds_from(const std::vector<Point>& pilots);

struct CalibrationPlan {
  /// Probes, and small whole runs under every runtime.
  std::vector<scenarios::Run> fitted;
  /// Whole runs at sizes that are not fitted, for validation.
  std::vector<scenarios::Run> held_out;
};

/// Each run gets enough steps to last about `run_seconds`.
CalibrationPlan plan_calibration(const Resources& resources, const Speeds& speeds,
                                 double run_seconds);

/// A flat cluster of such nodes, with the network that the pilots saw if there were two nodes.
/// The GPU's name picks its preset, if it has one.
platforms::Platform platform_for(const Resources& resources, const Speeds& speeds,
                                 const std::string& gpu_name);

}  // namespace orrery::calibrate
