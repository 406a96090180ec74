#pragma once

#include "questions/predict.hpp"

namespace orrery::model {

/// A run's time with twice as much of one resource.
struct Doubling {
  std::string resource;
  double seconds = 0;
};

struct Explanation {
  Prediction prediction;
  /// The critical path's time by Part. The parts add up to the predicted time.
  std::array<double, part_names.size()> part_seconds{};
  /// Each is simulated again, since doubling one resource moves the critical path.
  std::vector<Doubling> doublings;
};

std::array<double, part_names.size()> part_seconds_of(const Prediction& prediction);

std::vector<Explanation> explain(const Model& model, const platforms::Platform& platform,
                                 std::span<const scenarios::Run> runs, const Fidelity& fidelity);

}  // namespace orrery::model
