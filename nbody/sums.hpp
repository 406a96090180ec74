#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace orrery::nbody {

/// Adds from left to right; the error grows with the count.
double naive_sum(std::span<const double> terms);

/// Adds pairwise; the error grows with the logarithm of the count.
double tree_sum(std::span<const double> terms);

/// A sum without rounding, and so the same bits however the terms are ordered or split over ranks.
class ExactSum {
 public:
  ExactSum() = default;
  /// Throws std::domain_error for a term that is not finite.
  explicit ExactSum(std::span<const double> terms);

  ExactSum& operator+=(const ExactSum& other);

  /// Adding these element by element, as MPI_SUM on MPI_INT64_T does, can combine up to 2^31 sums.
  std::span<std::int64_t> digits() { return digits_; }

  /// Within one unit in the last place of the exact sum.
  double value() const;

 private:
  void carry();

  /// Digits in base 2^32, least significant first, covering the whole range of double.
  std::array<std::int64_t, 68> digits_{};
};

}  // namespace orrery::nbody
