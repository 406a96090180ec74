#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace orrery::calibrate {

/// How far a predicted run lies past limits of its device that no measured run has crossed.
struct Crossing {
  /// The standard deviation that this adds to the log of the run's computing time.
  double log_sd = 0;
  std::vector<std::string> warnings;
};

/// Limits that change how fast an application file's phases compute: the cache size, the kernels'
/// minimum run time, and the memory that a node's cores share.
class Limits {
 public:
  explicit Limits(const model::Model& model) : model_(model) {}

  Crossing crossed_by(const scenarios::Run& run, const platforms::Platform& platform);

 private:
  /// How far a run is into each limit's regime, from 0 to 1.
  using Closeness = std::array<double, 3>;

  Closeness closeness_of(const scenarios::Run& run, const platforms::Platform& platform) const;

  const model::Model& model_;
  /// The closeness of each measured run, by family_of.
  std::map<std::string, std::vector<Closeness>> measured_;
};

}  // namespace orrery::calibrate
