#pragma once

#include <map>
#include <span>
#include <string>

#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

// Lower bounds on a run's time, and upper bounds on costs.

namespace orrery::calibrate {

/// A run's time if software cost nothing.
struct LeastTime {
  /// The time for its bytes to cross the network's links.
  double wire_seconds = 0;
  /// The time for its kernels at the peak rates that the platform states.
  double stated_peak_seconds = 0;
  /// The same, leaving out kernels that were measured to exceed the stated peak.
  double peak_seconds = 0;

  double seconds() const {
    // Costs are kept in single precision, so their sums may be this much short.
    constexpr double rounding = 1e-6;
    return (1 + rounding) * std::max(wire_seconds, peak_seconds);
  }
};

LeastTime least_time(const model::Outcome& outcome);

/// Whether `seconds` is below the bound by more than timers and rounded data sheets explain.
bool beats(double seconds, double least_seconds);

/// For Model::ceilings: the value at which each parameter alone would outlast a measured run.
std::map<std::string, double> ceilings_of(std::span<const model::Observation> observations,
                                          std::span<const model::Outcome> outcomes);

}  // namespace orrery::calibrate
