#include "scenarios/described/step_classes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "support/random.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::size_t most_classes = 128;
/// The most formulas that are evaluated, over all ranks and steps. They take about ten seconds.
constexpr double most_evaluations = 2e8;
/// A step, and each phase in it, takes about as long as this many of them.
constexpr double evaluations_a_phase = 10;
constexpr long least_samples = 64;
constexpr double finest_log_width = 0.002;

/// The least common multiple, or 0 if that is `limit` or more.
long common_multiple(long a, long b, long limit) {
  const long factor = a / std::gcd(a, b);
  return a == 0 || factor > (limit - 1) / b ? 0 : factor * b;
}

/// For each phase, its visits and its quantities, all added up.
std::vector<double> totals_of(const PhasedStep& step) {
  constexpr std::size_t each = 4;
  std::vector<double> totals{step.memory_bytes.mean()};
  const std::vector<long> visits = step.visits();
  for (std::size_t index = 0; index < visits.size(); ++index) {
    const auto& [phase, what, overlaps] = step.activities[index];
    totals.resize(std::max(totals.size(), 1 + each * (phase + 1)));
    const auto add = [&, first = 1 + each * phase](std::size_t place, double value) {
      totals[first + place] += static_cast<double>(visits[index]) * value;
    };
    add(0, 1);
    if (const auto* computing = std::get_if<Computing>(&what)) {
      add(1, computing->units.mean());
      add(2, computing->units.largest());
      add(3, computing->launches.mean());
    } else if (const auto* collecting = std::get_if<Collecting>(&what)) {
      add(1, static_cast<double>(collecting->bytes));
    } else {
      const auto& exchanging = std::get<Exchanging>(what);
      add(0, static_cast<double>(exchanging.rounds - 1));
      for (const auto& stage : exchanging.stages) {
        for (const auto& [offset, bytes] : stage) {
          add(1, bytes.mean());
          add(3, bytes.largest());
          add(2, std::hypot(offset[0], 2 * offset[1], 3 * offset[2]));
        }
      }
    }
  }
  return totals;
}

std::vector<long> key_of(const std::vector<double>& totals, double log_width) {
  std::vector<long> key;
  for (const double total : totals)
    key.push_back(total == 0 ? -1L << 32 : std::lround(std::log(total) / log_width));
  return key;
}

/// Steps whose totals are all but equal.
struct Sample {
  StepClass stands_for;
  std::vector<double> totals;
};

using Samples = std::map<std::vector<long>, Sample>;
using Groups = std::map<std::vector<long>, std::vector<const Samples::value_type*>>;

/// The narrowest groups of similar samples that are few enough.
Groups grouped(const Samples& samples) {
  // At this width, classes differ only in which phases they have.
  constexpr double widest = 200;
  for (int doublings = 0;; ++doublings) {
    const double log_width = std::ldexp(0.01, doublings);
    Groups groups;
    for (const auto& entry : samples)
      groups[key_of(entry.second.totals, log_width)].push_back(&entry);
    if (groups.size() <= most_classes || log_width > widest) return groups;
  }
}

/// The member whose totals are closest to the group's mean represents it.
StepClass class_of(const Groups::mapped_type& members) {
  std::vector<double> sums(members.front()->second.totals.size());
  double count = 0;
  for (const auto* member : members) {
    const auto& [stands_for, totals] = member->second;
    count += stands_for.count;
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += stands_for.count * totals[i];
  }
  const auto distance = [&](const auto* member) {
    double sum = 0;
    for (std::size_t i = 0; i < sums.size(); ++i)
      sum += sums[i] == 0 ? 0 : std::abs(member->second.totals[i] * count / sums[i] - 1);
    return sum;
  };
  return {std::ranges::min(members, {}, distance)->second.stands_for.step, count};
}

/// Up to about `most` steps, weighted to represent all, with each rare phase at its true share.
std::vector<StepClass> sampled_steps(const std::set<long>& everys, long steps, long most) {
  std::vector<StepClass> samples;
  const std::vector<StepClass> classes = classes_by_every(everys, steps);
  for (const auto& [first, count] : classes) {
    const long multiples = first == 0 ? 1 : (steps - 1) / first + 1;
    const long draws = std::min(multiples, most / std::ssize(classes) + 1);
    std::vector<long> drawn;
    for (long draw = 0; draw < draws; ++draw) {
      // Draw at random within each stratum: even spacing could alias with a periodic formula.
      const auto within = static_cast<long>(hashed({first, draw}) % multiples);
      const long step = (draw * multiples + within) / draws * first;
      if (class_by_every(step, everys, steps) == first) drawn.push_back(step);
    }
    if (drawn.empty()) drawn.push_back(first);
    for (const long step : drawn)
      samples.push_back({step, count / static_cast<double>(drawn.size())});
  }
  return samples;
}

}  // namespace

// The first step divisible by the same `everys` as `step`. It is step 0 only if no other fits.
long class_by_every(long step, const std::set<long>& everys, long steps) {
  long multiple = steps > 1 ? 1 : 0;
  for (const long every : everys) {
    if (step % every == 0) multiple = common_multiple(multiple, every, steps);
  }
  return multiple;
}

long period_of(const std::set<long>& everys, long steps) {
  long period = 1;
  for (const long every : everys) period = common_multiple(period, every, steps + 1);
  return period;
}

std::vector<StepClass> classes_by_every(const std::set<long>& everys, long steps) {
  std::map<long, long, std::greater<>> counts{{1, 0}};
  for (const long every : everys) {
    for (const auto& [multiple, count] : std::map(counts))
      counts.try_emplace(common_multiple(multiple, every, steps));
    counts.erase(0);
  }
  // From the rarest down: the multiples of each, less those that a rarer class has.
  for (auto& [multiple, count] : counts) {
    count = (steps - 1) / multiple;
    for (const auto& [rarer, taken] : counts)
      count -= rarer > multiple && rarer % multiple == 0 ? taken : 0;
  }
  ++counts[class_by_every(0, everys, steps)];
  std::vector<StepClass> classes;
  for (const auto& [step, count] : counts) {
    if (count > 0) classes.push_back({step, static_cast<double>(count)});
  }
  return classes;
}

ValueClasses::ValueClasses(Expansion& expansion, long steps) {
  for (long step = 0; std::cmp_less_equal(steps, most_classes) && step < steps; ++step)
    classes_.push_back({step, 1});
  if (!classes_.empty()) return;
  const auto turns = static_cast<double>(expansion.step(0).turns.size());
  const double each = expansion.evaluations() + evaluations_a_phase * (turns + 4);
  const long most = std::max(static_cast<long>(most_evaluations / each), least_samples);
  Samples samples;
  const auto add = [&](long step, double count) {
    std::vector<double> totals = totals_of(expansion.step(step));
    samples.try_emplace(key_of(totals, finest_log_width), StepClass{step, 0}, totals)
        .first->second.stands_for.count += count;
  };
  if (steps <= most) {
    for (long step = 0; step < steps; ++step) add(step, 1);
  } else {
    // A program's set-up and its output are the likeliest steps to stand out.
    for (const long step : {0L, steps - 1}) add(step, 1);
    const long few = std::max(most / 16, least_samples);
    for (const auto& [step, count] : sampled_steps(expansion.everys(), steps, few))
      add(std::clamp(step, 1L, steps - 2), count * (1 - 2 / static_cast<double>(steps)));
  }
  for (const auto& [key, members] : grouped(samples)) {
    classes_.push_back(class_of(members));
    for (const auto* member : members) representatives_[member->first] = classes_.back().step;
  }
}

std::optional<long> ValueClasses::representative_of(long number, const PhasedStep& step) const {
  if (representatives_.empty()) return number;
  const auto known = representatives_.find(key_of(totals_of(step), finest_log_width));
  return known == representatives_.end() ? std::nullopt : std::optional(known->second);
}

}  // namespace orrery::scenarios
