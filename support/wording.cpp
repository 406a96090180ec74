#include "support/wording.hpp"

#include <cmath>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace orrery {

std::string counted(long count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string rounded(double value, int digits) {
  const std::string shortest = fmt::format("{:.{}g}", value, digits);
  if (!(std::abs(value) >= 1 && std::abs(value) < 1e15)) return shortest;
  const double kept = std::stod(shortest);
  if (std::abs(kept) < 1000) return fmt::to_string(kept);
  return fmt::format("{}{}", kept < 0 ? "-" : "", fmt::group_digits(std::lround(std::abs(kept))));
}

std::string listed(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(std::span(items).first(items.size() - 1), ", "),
                     items.back());
}

}  // namespace orrery
