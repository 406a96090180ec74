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
  SiteSet all_sites{};
  /// The size of one message or call, in each run that has the slot.
  std::vector<Sample> bytes{};
  /// Its share of the largest run's bytes.
  double byte_share = 0;

  /// Computing before it and overlapped with it, averaged over the largest run's ranks and steps.
  double before_seconds = 0;
  double hidden_seconds = 0;
  /// Most ranks wait for something between the previous slot and this one.
  bool follows_wait = false;
  /// No rank waits for it before the next slot.
  bool outlasts = true;
  /// Equal for parts of a halo that some rank sends together or interleaved.
  std::size_t exchange = 0;
};

/// What a run's steps send, with a collective as the messages of its algorithm.
struct StepTraffic {
  double messages = 0;
  double bytes = 0;
};

/// The size that holds a solver's iterations in a step.
inline constexpr std::string_view iterations_name = "solver_iterations";

/// A run's iterations over those of the first, and the factor that undoes that in a formula. They
/// are 1 and empty without a solver.
double iterations_ratio(std::span<const SteppedRun> runs, std::size_t index);
std::string iterations_factor(std::span<const SteppedRun> runs);

/// What stands in the way of a description by patterns.
struct Findings {
  std::vector<std::string> caveats{};
  /// Sites that fit a pattern in each run, but no formula across them.
  SiteSet misfits{};
};

/// Returns slots in step order. `runs` come largest first, and `places` has each one's sizes and
/// sides.
std::vector<Slot> find_slots(std::span<const SteppedRun> runs, const Arrangement& arrangement,
                             std::span<const Sample> places, Findings& findings);

/// Whether it is one of MPI's own collectives, whose messages on more ranks are known.
inline bool is_library_call(const Pattern& pattern) {
  const auto* form = std::get_if<CollectiveForm>(&pattern);
  return form != nullptr && !form->is_hand_made;
}

StepTraffic traffic_a_step(const SteppedRun& run);

}  // namespace orrery::calibrate::infer
