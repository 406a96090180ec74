#pragma once

#include "scenarios/names.hpp"

// How a model file spells a parameter's kind and origin.

namespace orrery::model {

inline constexpr auto kind_names = scenarios::name_list("cost", "bottleneck", "efficiency", "size");
inline constexpr auto origin_names = scenarios::name_list("assumed", "fitted");

}  // namespace orrery::model
