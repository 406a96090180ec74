#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/model.hpp"

namespace orrery::calibrate {

using model::Model;
using model::Observation;

/// What measured runs say about a run that is like them.
struct Evidence {
  /// The log of measured over simulated time, and its standard deviation.
  double log_correction = 0;
  double correction_sd = 0;
  /// From one repetition to the next.
  double noise_sd = 0;
  /// The most nodes that this workload was measured on, under this runtime; 0 for none.
  long measured_nodes = 0;
  /// How many times larger or smaller its problem is than any measured one; at least 1.
  double size_ratio = 1;
};

/// Runs that share a kernel, and so may lend each other their residuals.
std::string family_of(const scenarios::Run& resolved_run);

/// A simulation misses each measured run by a little, and similar runs by a similar amount. This
/// carries those residuals over to a question, by Gaussian-process regression. Past the largest
/// measured node count the correction stays as it is there: all scaling is the simulation's.
class Residuals {
 public:
  explicit Residuals(const Model& model);
  ~Residuals();

  Evidence about(const scenarios::Run& run, double throughput_share);

 private:
  class Family;

  const Model& model_;
  std::map<std::string, std::vector<Observation>> observations_;
  /// Made when first asked about.
  std::map<std::string, std::unique_ptr<Family>> families_;
};

}  // namespace orrery::calibrate
