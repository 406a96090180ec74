#pragma once

#include <string>
#include <vector>

#include "calibrate/campaign/calibration_plan.hpp"

namespace orrery::calibrate {

/// Runs that share one launch. Each checks its own answer.
struct Check {
  std::string name;
  std::vector<scenarios::Run> runs;
  std::string remedy;
  /// An earlier check that must pass, since this one would otherwise fail for the same reason.
  std::string needs{};
  /// If set, a refused run means that the machine lacks the feature, and the check is skipped.
  bool optional = false;
};

/// `as_calibrated` leaves out what a calibration does not measure: OpenMP kernels outside LLVM's
/// plugin, and GPU-aware MPI.
enum class Backends : std::uint8_t { all, as_calibrated };

std::vector<Check> plan_selftest(const Resources& resources, const Installation& installation,
                                 Backends backends);

}  // namespace orrery::calibrate
