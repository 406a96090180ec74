#pragma once

#include <set>
#include <vector>

#include "scenarios/forms/form.hpp"
#include "scenarios/result.hpp"

// A real run goes through a form twice: to warm up, and to be timed.

namespace orrery::real {

inline scenarios::Instance instance_of(const scenarios::Request& request,
                                       scenarios::Purpose purpose = scenarios::Purpose::measure) {
  return {.run = request.run, .purpose = purpose, .companions = request.companions};
}

inline long warm_up_steps(const scenarios::Steps& steps) {
  return steps.warm_up > 0 ? steps.warm_up : steps.count;
}

/// One step for each signature in either pass. Together they touch every handle that the run does.
inline std::vector<long> distinct_steps(const scenarios::Form& form) {
  const scenarios::Steps steps = form.steps();
  std::set<std::vector<long>> seen;
  std::vector<long> distinct;
  for (long step = 0; step < std::max(steps.count, steps.warm_up); ++step) {
    if (seen.insert(form.signature(step)).second) distinct.push_back(step);
  }
  return distinct;
}

}  // namespace orrery::real
