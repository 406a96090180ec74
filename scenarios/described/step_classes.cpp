#include "scenarios/described/step_classes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/random.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::size_t most_classes = 128;
/// The most phases that are examined, over all steps. They take about half a second.
constexpr long most_visits = 500'000;
constexpr long least_samples = 64;

/// The least common multiple, or 0 if that is `limit` or more.
long common_multiple(long a, long b, long limit) {
  const long factor = a / std::gcd(a, b);
  return a == 0 || factor > (limit - 1) / b ? 0 : factor * b;
}

/// The first step divisible by the same `everys` as `step`. It is step 0 only if no other fits.
long class_of(long step, const std::set<long>& everys, long steps) {
  long multiple = steps > 1 ? 1 : 0;
  for (const long every : everys) {
    if (step % every == 0) multiple = common_multiple(multiple, every, steps);
  }
  return multiple;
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
      for (const auto& stage : std::get<Exchanging>(what).stages) {
        for (const auto& [offset, bytes] : stage) {
          add(1, bytes.mean());
          add(2, std::hypot(offset[0], 2 * offset[1], 3 * offset[2]));
        }
      }
    }
  }
  return totals;
}

struct Sample {
  StepClass stands_for;
  std::vector<double> totals;
};

/// Groups similar samples. The one whose totals are closest to its class's mean represents it.
std::vector<StepClass> merged(const std::vector<Sample>& samples, double log_width) {
  std::map<std::vector<long>, std::vector<const Sample*>> groups;
  for (const Sample& sample : samples) {
    std::vector<long> key;
    for (const double total : sample.totals)
      key.push_back(total == 0 ? -1 : std::lround(std::log1p(total) / log_width));
    groups[key].push_back(&sample);
  }
  std::vector<StepClass> classes;
  for (const auto& [key, members] : groups) {
    std::vector<double> sums(key.size());
    double count = 0;
    for (const Sample* member : members) {
      count += member->stands_for.count;
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += member->stands_for.count * member->totals[i];
    }
    const auto distance = [&](const Sample* member) {
      double sum = 0;
      for (std::size_t i = 0; i < sums.size(); ++i)
        sum += sums[i] == 0 ? 0 : std::abs(member->totals[i] * count / sums[i] - 1);
      return sum;
    };
    classes.push_back({std::ranges::min(members, {}, distance)->stands_for.step, count});
  }
  return classes;
}

/// Up to about `most` steps, weighted to represent all, with each rare phase at its true share.
std::vector<StepClass> sampled_steps(const std::set<long>& everys, long steps, long most) {
  std::vector<StepClass> samples;
  if (steps <= most) {
    for (long step = 0; step < steps; ++step) samples.push_back({step, 1});
    return samples;
  }
  const std::vector<StepClass> classes = classes_by_every(everys, steps);
  for (const auto& [first, count] : classes) {
    const long multiples = first == 0 ? 1 : (steps - 1) / first + 1;
    const long draws = std::min(multiples, most / std::ssize(classes) + 1);
    std::vector<long> drawn;
    for (long draw = 0; draw < draws; ++draw) {
      // Draw at random within each stratum: even spacing could alias with a periodic formula.
      const auto within = static_cast<long>(hashed({first, draw}) % multiples);
      const long step = (draw * multiples + within) / draws * first;
      if (class_of(step, everys, steps) == first) drawn.push_back(step);
    }
    if (drawn.empty()) drawn.push_back(first);
    for (const long step : drawn)
      samples.push_back({step, count / static_cast<double>(drawn.size())});
  }
  return samples;
}

}  // namespace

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
  ++counts[class_of(0, everys, steps)];
  std::vector<StepClass> classes;
  for (const auto& [step, count] : counts) {
    if (count > 0) classes.push_back({step, static_cast<double>(count)});
  }
  return classes;
}

std::vector<StepClass> classes_by_value(Expansion& expansion, long ranks, long steps) {
  if (steps <= static_cast<long>(most_classes)) return sampled_steps({}, steps, steps);
  expansion.keep_to({0, ranks / 2, ranks - 1});
  const long most =
      std::max(most_visits / (std::ssize(expansion.step(0).turns) + 10), least_samples);
  std::vector<Sample> samples;
  for (const StepClass& sample : sampled_steps(expansion.everys(), steps, most))
    samples.push_back({sample, totals_of(expansion.step(sample.step))});
  expansion.keep_to({});
  // At this width, classes differ only in which phases they have.
  constexpr double widest = 200;
  for (int doublings = 0;; ++doublings) {
    const double log_width = std::ldexp(0.01, doublings);
    std::vector<StepClass> classes = merged(samples, log_width);
    if (classes.size() <= most_classes || log_width > widest) return classes;
  }
}

}  // namespace orrery::scenarios
