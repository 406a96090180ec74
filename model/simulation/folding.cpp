#include "model/simulation/folding.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include <fmt/format.h>

#include "model/schedule/schedule.hpp"
#include "support/error.hpp"

namespace orrery::model {
namespace {

using scenarios::Steps;

/// More than this many steps show nothing new, unless their work is random. The order in which a
/// pool of workers takes its tasks needs longer to settle.
constexpr long enough_steps = 128;
constexpr long enough_pooled_steps = 256;
constexpr long enough_sequential_rounds = 256;
constexpr long least_rounds = 4;

/// Identical nodes are folded to this many, if there are at least four times as many. They then get
/// only a share of the operations, since more rounds on so few nodes show nothing new.
constexpr long window_nodes = 16;
constexpr long window_share = 4;
constexpr long least_window_rounds = 8;

void check_folded(double operations) {
  check_size(operations, "even a shortened simulation of this run",
             "ask about fewer nodes, tasks or dependencies");
}

double operations_in(const Outline& outline, long steps, long rounds) {
  return outline.operations * static_cast<double>(rounds + 1) * static_cast<double>(steps);
}

Folding whole(const Steps& all) { return {all.count, 0, all.count, all.rounds.count}; }

/// Rounds `steps` down to whole cycles. Neighbours take turns to wait for each other, so a cycle
/// has an even length if possible.
long whole_cycles(const Outline& outline, long steps) {
  const long period = outline.steps.period;
  for (const long cycle :
       {std::lcm(std::lcm(period, 2L), outline.rotation), std::lcm(period, 2L), period}) {
    if (cycle <= steps) return steps / cycle * cycle;
  }
  return steps;
}

/// A wavefront widens and narrows by one task a step, so the typical steps are in the middle.
Folding fold_wavefront(const Outline& outline, long affordable_steps) {
  const Steps& all = outline.steps;
  const long middle = std::clamp(affordable_steps - all.ramp_up, 4L, enough_steps);
  const long steps = std::min(all.count, all.ramp_up + all.ramp_down + middle);
  const auto widest = static_cast<double>(std::min(all.ramp_up, (steps + 1) / 2));
  const double full_steps =
      widest * (static_cast<double>(steps + 1) - widest) / static_cast<double>(all.ramp_up);
  if (full_steps > 2.0 * static_cast<double>(affordable_steps) && all.ramp_up <= outline.workers) {
    // With a worker for each task, a step of a narrower wave takes about as long.
    const long few = std::min(all.count, 2 * affordable_steps);
    return {few, 0, few};
  }
  check_size(outline.operations * full_steps, "this run's widening and narrowing",
             "ask about a smaller width");
  const long end = std::max(steps - all.ramp_down, 1L);
  return {steps, end - whole_cycles(outline, std::max(1L, (end - all.ramp_up) * 2 / 3)), end};
}

/// Spends the operations on steps, since ranks may drift apart over many of them.
Folding fold_steps(const Outline& outline, long operations) {
  const Steps& all = outline.steps;
  check_folded(operations_in(outline, 2, 0));
  const long affordable =
      std::max(2L, static_cast<long>(static_cast<double>(operations) / outline.operations));
  if (all.ramp_down > 0) return fold_wavefront(outline, affordable);
  const bool period_fits = operations_in(outline, all.period + 1, 0) <
                           std::min<double>(max_operations / 2.0, 16.0 * operations);
  const long enough = outline.has_pools ? enough_pooled_steps : enough_steps;
  const long settled = std::max(all.random ? affordable : std::min(affordable, enough),
                                period_fits ? all.period + 1 : 2);
  const long steps = std::min(all.count, all.ramp_up + settled);
  const long typical = std::clamp(settled * 2 / 3, std::min(all.period, settled - 1), settled - 1);
  return {steps, std::max(0L, steps - whole_cycles(outline, typical)), steps};
}

/// For forms that settle within a few steps, so that the remaining operations go to their rounds.
Folding fold_rounds(const Outline& outline, long operations, long fewest_rounds) {
  const Steps& all = outline.steps;
  const auto affordable_rounds =
      static_cast<long>(static_cast<double>(operations) / outline.operations);
  // Ranks leave a ring or a collective at different times, which only the next step shows.
  const bool shows_skew =
      all.rounds.sequential ? affordable_rounds / 2 > 4 * least_rounds : all.like_owners;
  const long least_steps = std::min(all.count, outline.runs_ahead || shows_skew ? 2L : 1L);
  const long steps = std::clamp(affordable_rounds / (all.rounds.count + 1), least_steps,
                                std::min(all.count, all.settled_after));
  long rounds = std::max(outline.runs_ahead ? 1L : fewest_rounds, affordable_rounds / steps - 1);
  if (all.rounds.sequential && rounds < all.rounds.count) {
    // The other rounds are extrapolated from runs with this many and with half as many.
    rounds = static_cast<long>(
        std::bit_floor<unsigned long>(std::min(rounds, enough_sequential_rounds)));
  }
  rounds = std::min(rounds, all.rounds.count);
  check_folded(operations_in(outline, steps, rounds));
  return {steps, steps / 2, steps, rounds};
}

bool calls_for_window(const Outline& outline, long operations) {
  const Steps& all = outline.steps;
  // A quarter of a ring's rounds on all nodes is more accurate than folded nodes, whose routes are
  // all equal.
  const double needed =
      all.rounds.sequential
          ? operations_in(outline, 1, all.rounds.count / 4)
          : operations_in(outline, std::min(all.count, all.settled_after), all.rounds.count);
  return all.like_owners && outline.nodes >= 4 * window_nodes &&
         needed > static_cast<double>(operations);
}

Folding fold_nodes(Outline outline, long operations) {
  outline.operations *= static_cast<double>(window_nodes) / static_cast<double>(outline.nodes);
  Folding folding = fold_rounds(outline, operations / window_share, least_window_rounds);
  folding.nodes = window_nodes;
  return folding;
}

}  // namespace

void check_size(double operations, const char* what, const char* remedy) {
  if (operations <= max_operations) return;
  throw InputError(
      fmt::format("{} takes about {:.3g} simulated operations, past the limit of {}; {}", what,
                  operations, max_operations, remedy));
}

Folding unfolded(const Outline& outline) {
  const Steps& all = outline.steps;
  if (all.period == 0) {
    check_size(operations_in(outline, all.count, all.rounds.count),
               "this run, whose steps do not repeat,", "ask about fewer and larger tasks");
  }
  check_size(operations_in(outline, all.count, all.rounds.count), "the whole run",
             "use --engine model, or fewer steps");
  return whole(all);
}

Folding folded(const Outline& outline, long operations) {
  Folding folding = outline.steps.period == 0               ? unfolded(outline)
                    : calls_for_window(outline, operations) ? fold_nodes(outline, operations)
                    : outline.steps.settled_after > 0
                        ? fold_rounds(outline, operations, least_rounds)
                        : fold_steps(outline, operations);
  folding.call_operations = operations / folding.steps / (folding.nodes > 0 ? window_share : 1);
  return folding;
}

}  // namespace orrery::model
