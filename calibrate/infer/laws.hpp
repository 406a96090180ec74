#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "scenarios/forms/grid.hpp"

namespace orrery::calibrate::infer {

using Sizes = std::map<std::string, double>;

/// The relative deviation of a particle code's message sizes from any formula.
inline constexpr double particle_noise = 0.03;

/// A quantity in one run.
struct Sample {
  Sizes sizes;
  scenarios::Triple sides{1, 1, 1};
  /// A bit for each axis that the message or collective goes along; 0 for none.
  int along = 0;
  double value = 0;
};

/// A formula in ranks and sizes.
struct Law {
  /// The formula in an application file's syntax, for a Sample's `along`.
  std::function<std::string(int)> text;
  std::function<double(const Sample&)> value;
  /// The root mean square of log(formula / sample).
  double error = 0;
  /// Misfit plus a penalty for complexity. Lower is more likely.
  double cost = 0;
  bool is_exact = false;
  bool is_power_law = false;
  bool shrinks_with_ranks = false;
  /// The factor that the problem's sizes make, such as " * n^3".
  std::string of_sizes{};
  /// If the formula uses a side of the problem's box: that side, and its least length per rank.
  std::string length{};
  double least_length = 0;
};

/// `growth` is an amount that gets an exact formula, or else a power of the ranks through the first
/// sample.
enum class Quantity : std::uint8_t { halo_bytes, other_bytes, computing, growth };

/// The simplest formula that fits. All samples must have the same size names and positive values.
Law fit_law(std::span<const Sample> samples, int axes, Quantity quantity);

/// A formula for a count that matches every sample: a whole multiple of the ranks, a grid side, a
/// size or the log2 of one, optionally less 1. Empty if there is none.
std::string fit_count(std::span<const Sample> samples, int axes);

/// A formula as a TOML value: quoted, unless it is a number.
std::string as_value(const std::string& formula);

/// The formula, in brackets if it is a sum.
std::string as_factor(const Law& law);

std::string fit_in_words(const Law& law);

/// Formats a number as an integer if it nearly is one, and otherwise with four digits.
std::string number_text(double number);

}  // namespace orrery::calibrate::infer
