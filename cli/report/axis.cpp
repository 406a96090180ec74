#include "cli/report/axis.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "support/wording.hpp"

namespace orrery::cli::report {
namespace {

/// The numbers 1, 2, 5, 10, 20 and so on, for any whole index.
double round_number(long index) {
  constexpr std::array steps{1, 2, 5};
  const double decade = std::floor(static_cast<double>(index) / 3);
  return steps.at(index - 3 * std::lround(decade)) * std::pow(10, decade);
}

/// Plain digits, or else a power of ten. Prefixes such as m would clash with the unit in the title.
std::string label_of(double value, bool as_power) {
  if (!as_power || value == 0) return rounded(value, 7);
  constexpr std::array digits{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  const long exponent = std::lround(std::floor(std::log10(value) + 1e-9));
  const std::string factor = rounded(value / std::pow(10, exponent));
  std::string label = factor == "1" ? "10" : factor + "×10";
  for (const char letter : std::to_string(exponent))
    label += letter == '-' ? "⁻" : digits.at(letter - '0');
  return label;
}

}  // namespace

Range::Range(Scale scale, const std::vector<double>& values) : scale_(scale) {
  std::vector<double> usable = values;
  std::erase_if(usable, [](double value) { return !std::isfinite(value) || value <= 0; });
  if (!usable.empty()) {
    low_ = std::ranges::min(usable);
    high_ = std::ranges::max(usable);
  }
  if (scale == Scale::linear) {
    low_ = 0;
    return;
  }
  const double margin = std::max(std::pow(high_ / low_, 0.04), 1.1);
  low_ /= margin;
  high_ *= margin;
}

double Range::share(double value) const {
  value = std::isnan(value) ? low_ : std::clamp(value, low_, high_);
  return scale_ == Scale::linear ? value / high_ : std::log(value / low_) / std::log(high_ / low_);
}

std::vector<double> Range::round_values(int coarseness) const {
  std::vector<double> values;
  const auto add = [&](double value) {
    if (value >= low_ && value <= high_ * (1 + 1e-9)) values.push_back(value);
  };
  if (scale_ == Scale::log2) {
    const double factor = std::exp2(coarseness + 1);
    for (double value = std::exp2(std::ceil(std::log2(low_))); value <= high_; value *= factor)
      add(value);
    if (values.empty()) add(std::round(std::sqrt(low_ * high_)));
  } else if (scale_ == Scale::linear || high_ < 5 * low_) {
    const double step = round_number(std::lround(3 * std::log10((high_ - low_) / 7)) + coarseness);
    for (long i = std::lround(low_ / step); static_cast<double>(i - 1) * step <= high_; ++i)
      add(static_cast<double>(i) * step);
  } else {
    const long stride = std::max(1, 3 * coarseness);
    for (long i = std::lround(3 * std::log10(low_)) - 1; round_number(i - 1) <= high_; ++i) {
      if (i % stride == 0) add(round_number(i));
    }
  }
  return values;
}

std::vector<Tick> Range::ticks(
    const std::function<double(const std::string&)>& needed_share) const {
  for (int coarseness = 0;; ++coarseness) {
    const std::vector<double> values = round_values(coarseness);
    const bool as_powers = scale_ != Scale::log2 && std::ranges::any_of(values, [](double value) {
                             return value != 0 && (value < 0.99e-4 || value > 1e6);
                           });
    std::vector<Tick> ticks;
    for (const double value : values) ticks.push_back({value, label_of(value, as_powers)});
    const auto crowd = [&](const Tick& a, const Tick& b) {
      return share(b.value) - share(a.value) < (needed_share(a.label) + needed_share(b.label)) / 2;
    };
    if (std::ranges::adjacent_find(ticks, crowd) == ticks.end()) return ticks;
  }
}

}  // namespace orrery::cli::report
