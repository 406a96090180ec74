#pragma once

#include <algorithm>

#include "support/random.hpp"

namespace orrery::real {

/// Of the seeded matrix that is factorised. It is symmetric, and its diagonal dominates, so it is
/// positive definite.
inline double matrix_element(long row, long column, long order) {
  const double random =
      hashed_fraction({std::max(row, column) * order + std::min(row, column)}) - 0.5;
  return row == column ? random + static_cast<double>(order) : random;
}

}  // namespace orrery::real
