#include "model/simulation/step_sample.hpp"

#include <map>
#include <numeric>

namespace orrery::model {
namespace {

/// The weights have one more, for the wait after the last step.
Folding all_of_the_steps(long count) {
  Folding folding{.steps = count, .sample = std::vector<long>(count)};
  std::iota(folding.sample.begin(), folding.sample.end(), 0);
  folding.weights.assign(count + 1, 1);
  return folding;
}

}  // namespace

Folding sample_of_steps(const scenarios::Phases& phases, long count, long length) {
  if (length >= count) return all_of_the_steps(count);
  // The first steps are not typical, since all ranks start together.
  long first_typical = length / 2;
  if (const long period = phases.period(); period > 0 && period < length) {
    const long periods = (length - 1) / period;
    length = 1 + periods * period;
    first_typical = length - (periods + 1) / 2 * period;
  }
  if (3 * length >= 2 * count) return all_of_the_steps(count);
  struct Step {
    std::optional<long> representative;
    bool is_typical = false;
  };
  struct Members {
    double left_out = 0;
    double typical = 0;
  };
  std::map<long, Step> steps;
  std::map<std::optional<long>, Members> classes;
  const auto add = [&](long number, bool is_typical) {
    const auto [entry, is_new] = steps.try_emplace(number);
    Step& step = entry->second;
    if (is_new) classes[step.representative = phases.representative_of(number)].left_out -= 1;
    if (is_typical && !std::exchange(step.is_typical, true)) ++classes[step.representative].typical;
  };
  for (long step = 0; step < length; ++step) add(step, step >= first_typical);
  const std::vector<scenarios::StepClass> all = phases.step_classes();
  for (const auto& [middle, members] : all) classes[middle].left_out += members;
  for (const auto& [middle, members] : all) {
    const Members& own = classes[middle];
    // Without a period, a stretch elsewhere is a second sample, and no mere repeat.
    if (own.left_out == 0 || (own.typical > 0 && (phases.period() > 0 || middle < length)))
      continue;
    const long reach = length / 8;
    for (long step = std::max(middle - reach, 0L); step <= std::min(middle + reach, count - 1);
         ++step)
      add(step, step == middle || step >= first_typical);
  }
  if (3 * std::ssize(steps) >= 2 * count) return all_of_the_steps(count);
  Folding folding{.steps = std::ssize(steps)};
  for (const auto& [number, step] : steps) {
    const Members& own = classes[step.representative];
    folding.sample.push_back(number);
    folding.weights.push_back(step.is_typical ? 1 + own.left_out / own.typical : 1);
  }
  folding.weights.push_back(1);
  return folding;
}

}  // namespace orrery::model
