#include "scenarios/arguments.hpp"

#include <algorithm>

namespace orrery::scenarios {

void Values::set(const Argument& argument, double value) {
  std::erase_if(values_, [&](const auto& entry) { return entry.first == &argument; });
  if (value == argument.default_value) return;
  const auto place = std::ranges::lower_bound(values_, argument.name, {},
                                              [](const auto& entry) { return entry.first->name; });
  values_.emplace(place, &argument, value);
}

}  // namespace orrery::scenarios
