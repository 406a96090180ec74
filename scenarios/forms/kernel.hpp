#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenarios/run.hpp"

namespace orrery::scenarios {

struct ByDevice {
  double cpu = 0;
  double gpu = 0;

  double on(DeviceKind kind) const { return kind == DeviceKind::gpu ? gpu : cpu; }
};

/// A kind of computing whose costs are fitted. The numbers here are only the priors.
struct Kernel {
  /// How its time follows from its work. See docs/models/simulation.md.
  enum class Law : std::uint8_t {
    /// It takes no time.
    none,
    /// A unit is a stated time, for which it holds no core.
    clock,
    /// In proportion to its units.
    linear,
    /// The same, but never less than a floor.
    floored,
    /// Each of its items takes the units, and a device needs enough items to be full.
    parallel,
    /// A unit takes its flops at the device's speed, and its bytes from the cache or the shared
    /// memory. Each launch has a floor.
    roofline
  };

  /// The figure of a device by which its time moves to another device.
  enum class Bound : std::uint8_t { fp32, fp64, memory };

  /// Another kernel, and its time for a unit over this one's.
  struct Relative {
    std::string name;
    double ratio = 1;
    Bound bound = Bound::fp32;
  };

  /// With `unit` and `item`, this names its parameters.
  std::string name;
  Law law = Law::floored;
  std::string_view unit = "flop";
  Bound bound = Bound::fp32;
  /// The flops, or under Bound::memory the bytes, without which no program can do a unit.
  double least_a_unit = 0;
  /// A unit takes this many flops at the platform's stated speed, plus this time.
  ByDevice flops_a_unit{1, 1};
  ByDevice seconds_a_unit{};
  /// Under the roofline law. Without bytes, memory is taken to add `memory_ratio` times the flops'
  /// time.
  double bytes_a_unit = 0;
  double memory_ratio = 0;
  /// Nobody has said what a unit is.
  bool unit_is_unknown = false;

  std::string_view item = "item";
  /// What the parameters that count items give as their unit.
  std::string_view items_are = "items";
  ByDevice filling_items{4, 1024};
  ByDevice seconds_an_item{2e-9, 0.1e-9};

  /// On a CPU, all of a rank's cores share one call.
  bool threaded = false;
  /// If it was not measured, the first of these that was gives its prior. Empty stands for itself
  /// under another api.
  std::vector<Relative> relatives{};
};

}  // namespace orrery::scenarios
