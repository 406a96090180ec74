#pragma once

#include <algorithm>
#include <string>

#include "model/costs/kernel_costs.hpp"
#include "model/simulation/simulate.hpp"
#include "scenarios/table/scaling.hpp"

// A GPU draws its busy power, which depends on the kernel, while kernels fully occupy it, and its
// idle power for the rest of the time.

namespace orrery::model {

inline constexpr const char* idle_watts_name = "gpu.idle_watts";

inline std::string busy_watts_name(const scenarios::Run& resolved_run) {
  return kernel_name(resolved_run, scenarios::DeviceKind::gpu) + ".busy_watts";
}

inline double busy_share_of(const scenarios::Run& run, const Outcome& outcome) {
  const auto workers = static_cast<double>(scenarios::workers_in_use(run));
  return std::clamp(outcome.amounts.kernel_seconds / workers / outcome.seconds, 0.0, 1.0);
}

/// Assumed standard deviations of log power around the platform's stated figures. A program then
/// draws between 64 and 100% of a GPU's power limit in nine cases out of ten.
inline constexpr double stated_busy_log_sd = 0.135;
inline constexpr double stated_idle_log_sd = 0.3;

}  // namespace orrery::model
