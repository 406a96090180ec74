#include "scenarios/forms/grid.hpp"

#include <algorithm>
#include <limits>

#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {

Triple balanced_sides(long ranks, int axes) {
  Triple best{ranks, 1, 1};
  long least_spread = std::numeric_limits<long>::max();
  for (long z = 1; z * z * z <= ranks && (z == 1 || axes > 2); ++z) {
    for (long y = z; y * y * z <= ranks && (y == 1 || axes > 1); ++y) {
      const long x = ranks / (y * z);
      const long spread = x - (axes > 2 ? z : y);
      if (x * y * z != ranks || spread > least_spread) continue;
      if (spread < least_spread || x < best[0]) best = {x, y, z};
      least_spread = spread;
    }
  }
  return best;
}

Triple parse_sides(std::string_view text) {
  std::string plain(text);
  for (const std::string_view times : {"X", "*", "\u00d7"}) {
    for (std::size_t at = 0; (at = plain.find(times)) != std::string::npos;)
      plain.replace(at, times.size(), 1, 'x');
  }
  const std::vector<std::string> parts = split(plain, 'x');
  const auto is_whole = [](const std::string& part) {
    return !trimmed(part).empty() &&
           trimmed(part).find_first_not_of("0123456789") == std::string_view::npos;
  };
  require(parts.size() <= max_axes && std::ranges::all_of(parts, is_whole),
          "grid is '{:.60}'; give the ranks along up to three axes, such as 8x4x2", text);
  Triple sides{};
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    sides[axis] = parse_count("a side of grid", trimmed(parts[axis]), 1, 1L << 20);
  return sides;
}

std::string sides_text(const Triple& sides) {
  std::string text;
  for (const long side : sides) {
    if (side > 0) text.append(text.empty() ? "" : "x").append(std::to_string(side));
  }
  return text;
}

}  // namespace orrery::scenarios
