#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace orrery::platforms {

/// Their units are bytes a second, seconds, flops a second, and bytes.
enum class Dimension : std::uint8_t { bandwidth, latency, speed, size };

struct Quantity {
  double value = 0;
  /// The same number and unit as stock SimGrid spells them.
  std::string spelling;
};

/// Reads what people type, such as "100 Gbit/s" or "1µs". Throws InputError for a value that is
/// ambiguous, negative, or zero where that makes no sense.
Quantity parse_quantity(std::string_view typed, Dimension dimension);

/// Formats a value as SimGrid spells it. A bandwidth is in bits if `like` is.
std::string quantity_text(double value, Dimension dimension, std::string_view like = {});

/// Why real hardware is unlikely to have this value; empty if it is plausible.
std::string_view doubt_about(double value, Dimension dimension);

/// A whole number within the bounds. Throws InputError otherwise.
int parse_count(std::string_view typed, int lowest, int highest);

}  // namespace orrery::platforms
