#pragma once

#include <algorithm>
#include <string>

#include "model/costs/kernel_costs.hpp"
#include "model/simulation/simulate.hpp"
#include "scenarios/table/scaling.hpp"

// A GPU draws its busy watts, which depend on the kernel, for the share of the time in which
// kernels fill it, and its idle watts for the rest.

namespace orrery::model {

inline constexpr const char* idle_watts_name = "gpu.idle_watts";

inline std::string busy_watts_name(const scenarios::Run& resolved_run) {
  return kernel_name(resolved_run, scenarios::DeviceKind::gpu) + ".busy_watts";
}

inline double busy_share_of(const scenarios::Run& run, const Outcome& outcome) {
  const auto workers = static_cast<double>(scenarios::workers_in_use(run));
  return std::clamp(outcome.amounts.kernel_seconds / workers / outcome.seconds, 0.0, 1.0);
}

/// Assumed: how far the logs of real watts are from those that a platform states. A program's
/// share of a GPU's limit is then between 64 and 100% in nine cases out of ten.
inline constexpr double stated_busy_log_sd = 0.135;
inline constexpr double stated_idle_log_sd = 0.3;

}  // namespace orrery::model
