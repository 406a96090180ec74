#include "nbody/sums.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace orrery::nbody {
namespace {

constexpr int digit_bits = 32;
constexpr std::int64_t digit_mask = (std::int64_t{1} << digit_bits) - 1;
/// The smallest positive double is 2 to this power.
constexpr int least_exponent = -1074;

}  // namespace

double naive_sum(std::span<const double> terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

double tree_sum(std::span<const double> terms) {
  if (terms.size() <= 2) return naive_sum(terms);
  const std::size_t half = terms.size() / 2;
  return tree_sum(terms.first(half)) + tree_sum(terms.subspan(half));
}

ExactSum::ExactSum(std::span<const double> terms) {
  constexpr long terms_between_carries = 1L << 28;
  long added = 0;
  for (const double term : terms) {
    if (!std::isfinite(term)) throw std::domain_error("a term of an exact sum is not finite");
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
    const std::uint64_t hidden_bit = std::uint64_t{1} << 52;
    const std::uint64_t mantissa = (bits & (hidden_bit - 1)) | (exponent > 0 ? hidden_bit : 0);
    const int position = exponent > 0 ? exponent - 1 : 0;
    auto shifted = static_cast<__uint128_t>(mantissa) << position % digit_bits;
    for (int digit = position / digit_bits; shifted != 0; ++digit, shifted >>= digit_bits) {
      const auto piece = static_cast<std::int64_t>(shifted & digit_mask);
      digits_[digit] += term < 0 ? -piece : piece;
    }
    if (++added % terms_between_carries == 0) carry();
  }
  carry();
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  for (std::size_t i = 0; i < digits_.size(); ++i) digits_[i] += other.digits_[i];
  carry();
  return *this;
}

/// Normalises the digits to the unique form in which only the highest can be negative.
void ExactSum::carry() {
  for (std::size_t i = 0; i + 1 < digits_.size(); ++i) {
    digits_[i + 1] += digits_[i] >> digit_bits;
    digits_[i] &= digit_mask;
  }
}

double ExactSum::value() const {
  ExactSum size = *this;
  size.carry();
  const bool negative = size.digits_.back() < 0;
  if (negative) {
    for (std::int64_t& digit : size.digits_) digit = -digit;
    size.carry();
  }
  double sum = 0;
  int exponent = least_exponent;
  for (const std::int64_t digit : size.digits_) {
    sum += std::ldexp(static_cast<double>(digit), exponent);
    exponent += digit_bits;
  }
  return negative ? -sum : sum;
}

}  // namespace orrery::nbody
