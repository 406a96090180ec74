#pragma once

#include <variant>

#include "calibrate/infer/laws.hpp"
#include "calibrate/infer/patterns.hpp"

namespace orrery::calibrate::infer {

/// Messages to all neighbours along a set of axes, given as a bit mask.
struct HaloPart {
  int along = 0;
  auto operator<=>(const HaloPart&) const = default;
};

struct Shift {
  Triple offset{};
  auto operator<=>(const Shift&) const = default;
};

using Pattern = std::variant<HaloPart, Shift, CollectiveForm>;

/// One occurrence (pass) of a pattern in a step, or all of them where they cannot be told apart.
struct Slot {
  Cadence cadence;
  Pattern pattern;
  /// A formula for the number of passes.
  std::string repeat = "1";
  /// Where the largest run calls it.
  recording::Site site{};
  /// The size of one message or call, in each run that has the slot.
  std::vector<Sample> bytes{};
  /// Its share of the largest run's bytes.
  double byte_share = 0;

  /// Computing before it and overlapped with it, averaged over the largest run's ranks and steps.
  double before_seconds = 0;
  double hidden_seconds = 0;
  /// Most ranks wait for something between the previous slot and this one.
  bool follows_wait = false;
  /// Equal for parts of a halo that some rank sends together or interleaved.
  std::size_t exchange = 0;
};

/// What a run's steps send, with a collective as the messages of its algorithm.
struct StepTraffic {
  double messages = 0;
  double bytes = 0;
};

/// Returns slots in step order. `runs` come largest first, and `places` has each one's sizes and
/// sides. Throws InputError for calls that appear or multiply with size by no known rule.
std::vector<Slot> find_slots(std::span<const SteppedRun> runs, const Arrangement& arrangement,
                             std::span<const Sample> places, std::vector<std::string>& warnings);

StepTraffic traffic_a_step(const SteppedRun& run);

}  // namespace orrery::calibrate::infer
