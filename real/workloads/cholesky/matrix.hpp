#pragma once

#include <algorithm>

#include "support/random.hpp"

namespace orrery::real {

/// An element of the seeded matrix that is factorised. The matrix is symmetric and diagonally
/// dominant, so it is positive definite.
inline double matrix_element(long row, long column, long order) {
  const double random =
      hashed_fraction({std::max(row, column) * order + std::min(row, column)}) - 0.5;
  return row == column ? random + static_cast<double>(order) : random;
}

}  // namespace orrery::real
