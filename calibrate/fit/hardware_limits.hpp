#pragma once

#include <map>
#include <span>
#include <string>

#include "model/model.hpp"
#include "model/simulation/simulate.hpp"

// What no run can beat, and what no cost can exceed.

namespace orrery::calibrate {

/// A run's time if software cost nothing.
struct LeastTime {
  /// For its bytes on the network's links.
  double wire_seconds = 0;
  /// For its kernels at the peaks that the platform states.
  double stated_peak_seconds = 0;
  /// The same without the kernels that were measured to be faster, for which those are no peaks.
  double peak_seconds = 0;

  double seconds() const {
    // Costs are kept in single precision, so their sums may be this much short.
    constexpr double rounding = 1e-6;
    return (1 + rounding) * std::max(wire_seconds, peak_seconds);
  }
};

LeastTime least_time(const model::Outcome& outcome);

/// By more than timers and rounded data sheets explain.
bool beats(double seconds, double least_seconds);

/// For Model::ceilings, from each observation's outcome.
std::map<std::string, double> ceilings_of(std::span<const model::Observation> observations,
                                          std::span<const model::Outcome> outcomes);

}  // namespace orrery::calibrate
