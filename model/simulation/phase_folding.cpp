#include "model/simulation/phase_folding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/simulation/step_sample.hpp"
#include "model/transport/message.hpp"
#include "scenarios/applications/application.hpp"
#include "support/require.hpp"

namespace orrery::model {
namespace {

using namespace scenarios;

/// The relative error that a check accepts under the default budget, and the most that is answered.
constexpr double default_tolerance = 0.01;
constexpr double most_doubt = 0.1;

/// A check that fails narrowly may ask for this many times the budget, and one that fails by more
/// than `narrow_miss` times its tolerance for that many.
constexpr double some_budgets = 3;
constexpr double most_budgets = 32;
constexpr double narrow_miss = 2.5;

/// A run has few ranks if each can have this much of the budget.
constexpr double operations_of_a_few = 400;

/// Folded nodes miss how edges and uneven routes make ranks drift apart, which two sizes of them do
/// not show. That usually, and at worst, costs these shares of the time that is not computing.
constexpr double usual_drift = 0.2;
constexpr double most_drift = 0.3;

constexpr long least_folded_ranks = 12;
constexpr long most_first_steps = 32;

/// One less than a power of two, so that the strides of grids and butterflies reach all of them.
long folded_nodes_above(long nodes) {
  return static_cast<long>(std::bit_ceil<unsigned long>(nodes + 2)) - 1;
}

double unevenness(const RankValues& values) {
  return values.varies() ? values.largest() / values.mean() - 1 : 0;
}

/// Whether that many shifts cross the grid from one open edge to the other.
bool reaches_an_edge(const Grid& grid, const Triple& offset, long shifts) {
  for (int axis = 0; axis < max_axes; ++axis) {
    if (!grid.periodic.at(axis) && std::abs(offset.at(axis)) > (grid.sides.at(axis) - 1) / shifts)
      return true;
  }
  return false;
}

/// Keeps the ranks that have about the most of these values.
void keep_heaviest(std::vector<bool>& is_heaviest, const RankValues& values) {
  for (long rank = 0; values.varies() && rank < std::ssize(is_heaviest); ++rank) {
    if (values[rank] < (1 - default_tolerance / 2) * values.largest()) is_heaviest[rank] = false;
  }
}

}  // namespace

PhaseFolding::PhaseFolding(const Run& run, const Outline& outline, bool nodes_are_alike,
                           long operations)
    : run_(run),
      outline_(outline),
      phases_(run.workload->phases(run)),
      budget_(static_cast<double>(operations)),
      limit_(std::min<double>(most_budgets * budget_, max_operations)),
      tolerance_(std::min(default_tolerance * std::sqrt(default_operations / budget_), most_doubt)),
      doubtful_shares_(run.workload->traits().phases.size()) {
  fewest_nodes_ = folded_nodes_above((least_folded_ranks - 1) / run.ranks_per_node);
  if (!nodes_are_alike || 2 * fewest_nodes_ > run.nodes) fewest_nodes_ = run.nodes;
  check_size(operations_of(fewest_nodes_, sample_of_steps(*phases_, run.steps, 2).steps),
             "even a shortened simulation of this run",
             "use fewer ranks on a node, make a step shorter, or let fewer formulas name the step");
  judge_ranks();
}

// Folded nodes do the work of the heaviest rank and the busiest nodes in every phase, and wait for
// each other. That is too slow if other ranks are the heaviest in other phases, or can run ahead.
void PhaseFolding::judge_ranks() {
  const Grid& grid = phases_->grid();
  std::vector<bool> is_heaviest(grid.ranks(), true);
  std::vector<double> uneven_shares = doubtful_shares_;
  bool has_heaviest = true;
  for (const StepClass& each : phases_->step_classes()) {
    const PhasedStep step = phases_->step(each.step);
    const bool joins = step.joined_ranks(grid) == grid.ranks();
    is_synchronised_ |= joins && phases_->period() > 0;
    always_joins_ &= joins;
    if (phases_->period() == 0) is_heaviest.assign(grid.ranks(), true);
    for (const Activity& activity : step.activities) {
      overlaps_ |= activity.overlaps;
      double share = 0;
      if (const auto* computing = std::get_if<Computing>(&activity.what)) {
        keep_heaviest(is_heaviest, computing->units);
        double& uneven = uneven_shares[activity.phase];
        uneven = std::max(uneven, unevenness(computing->units));
        if (uneven == 0) share = unevenness(computing->launches) + unevenness(step.memory_bytes);
      } else if (const auto* exchanging = std::get_if<Exchanging>(&activity.what)) {
        for (const auto& stage : exchanging->stages) {
          for (const auto& [offset, bytes] : stage) {
            share = std::max(share, 1 - 1 / (1 + unevenness(bytes)));
            if (bytes.largest() <= most_buffered_bytes && !exchanging->is_by_rank &&
                step.goes_one_way(*exchanging) &&
                reaches_an_edge(grid, offset, run_.steps * std::ssize(step.turns)))
              share = 1;
          }
        }
      } else {
        share = !joins && std::get<Collecting>(activity.what).has_root() ? 1 : 0;
      }
      doubtful_shares_[activity.phase] = std::max(doubtful_shares_[activity.phase], share);
    }
    has_heaviest &= std::ranges::count(is_heaviest, true) > 0;
  }
  ranks_differ_ = std::ranges::count(uneven_shares, 0) < std::ssize(uneven_shares);
  if (has_heaviest && (phases_->period() > 0 || always_joins_)) return;
  std::ranges::transform(doubtful_shares_, uneven_shares, doubtful_shares_.begin(), std::plus());
}

double PhaseFolding::doubt_about_nodes(const Trial& trial) const {
  double seconds = 0;
  for (std::size_t phase = 0; phase < trial.phases.size(); ++phase)
    seconds += doubtful_shares_[phase] * trial.phases[phase].seconds;
  return seconds > 0 ? seconds / trial.path.seconds : 0;
}

double PhaseFolding::operations_of(long nodes, long steps) const {
  return outline_.operations * static_cast<double>(nodes * steps) / static_cast<double>(run_.nodes);
}

long PhaseFolding::first_length(long nodes) const {
  // Only a simulation of every step on every rank shows where a moving delay ends up.
  if (ranks_differ_ && phases_->period() == 0 && !always_joins_ &&
      operations_of(nodes, run_.steps) <= limit_)
    return run_.steps;
  const double operations = budget_ / (is_synchronised_ ? 16 : 4);
  const long length =
      std::clamp(std::lround(operations / operations_of(nodes, 1)), 2L, most_first_steps);
  const long period = phases_->period();
  return operations_of(nodes, period) <= 2 * budget_ ? std::max(length, period + 1) : length;
}

Folding PhaseFolding::folding_of(long nodes, long length, double call_operations) const {
  Folding folding = sample_of_steps(*phases_, run_.steps, length);
  folding.nodes = nodes < run_.nodes ? nodes : 0;
  folding.call_operations = std::lround(
      call_operations / std::max(outline_.calls * static_cast<double>(folding.steps), 1.0));
  return folding;
}

long PhaseFolding::length_on(long nodes, long settled_length) const {
  const long length = first_length(nodes);
  return is_synchronised_ && length > phases_->period() ? length : settled_length;
}

Trial PhaseFolding::settle_steps(Trials& trials, long nodes, long& length) const {
  constexpr double growth = 4;
  // Rounds that are left out would hide how far ranks get while others are late.
  const double call_operations = nodes < run_.nodes ? budget_ / 2
                                 : ranks_differ_    ? limit_ / 2
                                                    : some_budgets * budget_;
  const bool is_first = length == 0;
  length = is_first ? first_length(nodes) : length_on(nodes, length);
  Trial trial = trials.run(folding_of(nodes, length, call_operations));
  // Ranks may drift apart, which only a longer sample shows, unless they meet in every period.
  bool is_checked = !is_first || is_rough() || (is_synchronised_ && length > phases_->period());
  while (trial.folding.steps < run_.steps && (!is_checked || trial.doubt > tolerance_)) {
    const double most =
        is_checked && trial.doubt <= narrow_miss * tolerance_ ? some_budgets * budget_ : limit_;
    const double factor = std::min(growth, most / trial.operations);
    if (factor < growth / 2) break;
    length = std::lround(factor * static_cast<double>(length));
    const Trial shorter =
        std::exchange(trial, trials.run(folding_of(nodes, length, call_operations)));
    if (trial.folding.steps < run_.steps)
      trial.doubt = std::max(trial.doubt, shorter.distance_to(trial));
    is_checked = true;
  }
  return trial;
}

// Grows the folded nodes until two sizes agree.
void PhaseFolding::settle_nodes(Trials& trials, Trial& trial, long& length) const {
  for (double distance = INFINITY; distance > tolerance_ && trial.folding.nodes > 0;) {
    long more = folded_nodes_above(3 * trial.folding.nodes - 1);
    if (2 * more > run_.nodes) more = run_.nodes;
    const double most = distance > most_doubt ? limit_ : budget_ / 2;
    if (operations_of(more, std::min(length_on(more, length), trial.folding.steps)) > most) return;
    const Trial fewer = std::exchange(trial, settle_steps(trials, more, length));
    distance = fewer.distance_to(trial);
    if (more < run_.nodes) trial.doubt = std::max(trial.doubt, distance);
  }
}

Trial PhaseFolding::settle(Trials& trials) const {
  const long all = run_.nodes;
  const double least_operations =
      operations_of(all, sample_of_steps(*phases_, run_.steps, 2).steps);
  const bool are_few = static_cast<double>(run_.ranks()) * operations_of_a_few <= budget_;
  // What overlap hides on folded nodes may show on all, so its share of the time says nothing.
  const bool is_small =
      are_few && (ranks_differ_ || overlaps_ || most_budgets * least_operations <= budget_);
  long length = 0;
  Trial trial = settle_steps(trials, is_small ? all : fewest_nodes_, length);
  double drift = 0;
  if (trial.folding.nodes > 0) {
    const double other_share = 1 - trial.share_of(Part::kernel) - trial.share_of(Part::underfill);
    const bool is_unsafe = doubt_about_nodes(trial) > tolerance_;
    drift = usual_drift * other_share;
    const double affordable = (drift > 2 * narrow_miss * tolerance_ ? some_budgets : 1) * budget_;
    const bool is_worth_all =
        is_unsafe || (are_few && most_drift * other_share > tolerance_)
            ? least_operations <= limit_
            : drift > tolerance_ && operations_of(all, length_on(all, length)) <= affordable;
    if (!is_unsafe && !is_worth_all && !is_rough()) settle_nodes(trials, trial, length);
    if (trial.folding.nodes > 0) trial.doubt = std::max(trial.doubt, doubt_about_nodes(trial));
    if (is_worth_all) {
      Trial whole = settle_steps(trials, all, length = 0);
      if (whole.doubt <= std::max(trial.doubt, most_drift * other_share)) trial = std::move(whole);
    }
  }
  require(trial.doubt <= most_doubt || is_rough(),
          "its ranks and steps differ so much that a part of the run could be {:.0f}% off, and all "
          "of it takes about {:.3g} simulated operations, past the limit of {}; ask about fewer "
          "steps or ranks",
          100 * trial.doubt, operations_of(all, run_.steps), max_operations);
  if (trial.folding.nodes > 0) trial.doubt = std::max(trial.doubt, drift);
  return trial;
}

std::vector<Folding> PhaseFolding::smallest() const {
  constexpr long few_steps = 4;
  constexpr double few_operations = 12'000;
  const long period = phases_->period();
  const long length = period > 0 && period < most_first_steps
                          ? std::max(period + 1, is_synchronised_ ? 2 : few_steps)
                          : few_steps;
  std::vector<Folding> foldings;
  for (long nodes = fewest_nodes_ < run_.nodes ? 1 : run_.nodes;
       foldings.empty() || foldings.back().nodes > 0; nodes = folded_nodes_above(nodes)) {
    if (nodes * run_.ranks_per_node == 1 && run_.nodes > 1) continue;
    foldings.push_back(
        folding_of(2 * nodes > run_.nodes ? run_.nodes : nodes, length, few_operations));
  }
  return foldings;
}

}  // namespace orrery::model
