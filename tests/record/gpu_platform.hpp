#pragma once

#include "tests/record/recorded.hpp"

namespace orrery::testing {

/// Of a link of 1 Gbit/s, where nothing is fitted.
inline constexpr double gigabit_bytes_per_second = 0.9 * 125e6;

/// Writes a flat network of nodes with one GPU each, and returns its file.
inline std::string gpu_platform(const TemporaryFolder& folder, const std::string& gpu) {
  return folder.write(gpu + ".xml",
                      run_orrery({"platform", "new", "--nodes", "64", "--cores", "4", "--gpus", "1",
                                  "--gpu-model", gpu, "--bandwidth", "10000Gbps"})
                          .output);
}

/// The seconds in the row of `explain` with that kind and name, or 0.
inline double seconds_in(const nlohmann::json& rows, const std::string& kind,
                         const std::string& name) {
  double seconds = 0;
  for (const nlohmann::json& row : rows) {
    if (row["kind"] == kind && row["name"].get<std::string>().starts_with(name))
      seconds += row["predicted_seconds"].get<double>();
  }
  return seconds;
}

/// A step of a training that sums three buckets, each as soon as a third of its backward pass ends.
inline double training_step_seconds(double forward, double third, double optimiser, double bucket) {
  return forward + std::max(3 * third + bucket, third + 3 * bucket) + optimiser;
}

}  // namespace orrery::testing
