#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "scenarios/forms/grid.hpp"

namespace orrery::calibrate::infer {

using Sizes = std::map<std::string, double>;

/// How far the bytes of a program with particles stray from any formula.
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
  /// As an application file has it, for a Sample's `along`.
  std::function<std::string(int)> text;
  std::function<double(const Sample&)> value;
  /// The root mean square of the log of its ratio to the samples.
  double error = 0;
  /// Its misfit and its complexity together; the lower, the more likely.
  double cost = 0;
  bool is_exact = false;
  bool is_power_law = false;
  bool shrinks_with_ranks = false;
  /// If it shows a side of the problem's box: that, and the least that a rank's part of it may be.
  std::string length{};
  double least_length = 0;
};

enum class Quantity : std::uint8_t { halo_bytes, other_bytes, computing };

/// The simplest formula that fits. All samples have the same sizes' names, and values above 0.
Law fit_law(std::span<const Sample> samples, int axes, Quantity quantity);

/// A whole multiple of ranks, a side or their logarithm, less a whole number, that gives every
/// sample exactly. Empty if there is none.
std::string fit_count(std::span<const Sample> samples, int axes);

/// Whole if it nearly is, and otherwise with four digits.
std::string number_text(double number);

}  // namespace orrery::calibrate::infer
