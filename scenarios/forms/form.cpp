#include "scenarios/forms/form.hpp"

namespace orrery::scenarios {

std::vector<long> Form::signature(long step) const {
  const Steps all = steps();
  // The first step at full width still reads a narrower one.
  const long first = all.ramp_up + 1;
  if (all.period == 0 || step < first || step >= all.count - all.ramp_down) return {step};
  return {first + (step - first) % (2 * all.period)};
}

}  // namespace orrery::scenarios
