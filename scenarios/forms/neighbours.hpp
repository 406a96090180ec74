#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "scenarios/forms/grid.hpp"

namespace orrery::scenarios {

/// The offsets of a rank's neighbours, diagonals included: 26 on three axes, 8 on two, 2 on one.
inline std::vector<Triple> offsets_around(int axes) {
  std::vector<Triple> offsets;
  for (long number = 0; number < 27; ++number) {
    const Triple offset{number % 3 - 1, number / 3 % 3 - 1, number / 9 - 1};
    const bool in_grid = std::ranges::count(std::span(offset).subspan(axes), 0) == max_axes - axes;
    if (in_grid && offset != Triple{}) offsets.push_back(offset);
  }
  return offsets;
}

}  // namespace orrery::scenarios
