#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace orrery::calibrate {

/// How far a question is past limits of its device that no measured run has crossed.
struct Crossing {
  /// That this adds to the log of its computing time.
  double log_sd = 0;
  std::vector<std::string> warnings;
};

/// The cache, the floor and the shared memory, which a described application's computing meets.
class Limits {
 public:
  explicit Limits(const model::Model& model) : model_(model) {}

  Crossing crossed_by(const scenarios::Run& run, const platforms::Platform& platform);

 private:
  /// For each limit, from 0 to 1.
  using Closeness = std::array<double, 3>;

  Closeness closeness_of(const scenarios::Run& run, const platforms::Platform& platform) const;

  const model::Model& model_;
  /// Of the measured runs of each family.
  std::map<std::string, std::vector<Closeness>> measured_;
};

}  // namespace orrery::calibrate
