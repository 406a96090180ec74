#include "support/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.hpp"

namespace orrery {
namespace {

/// Insertions, deletions, substitutions and swaps of neighbours that turn one text into the other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector distance(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = distance[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1,
                       distance[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, distance[i - 2][j - 2] + 1);
      }
    }
  }
  return distance.back().back();
}

std::optional<std::string_view> closest_within(std::string_view typed,
                                               std::span<const std::string_view> known,
                                               std::size_t too_far) {
  const std::string name = normalized_name(typed);
  std::optional<std::string_view> closest;
  for (const std::string_view candidate : known) {
    if (name.size() > candidate.size() + too_far) continue;
    const std::size_t distance = edit_distance(name, normalized_name(candidate));
    // People seldom mistype the first letter, so that settles a tie.
    const bool wins_tie = closest && distance == too_far && name.starts_with(candidate.front()) &&
                          !name.starts_with(closest->front());
    if (distance < too_far || wins_tie) {
      too_far = distance;
      closest = candidate;
    }
  }
  return closest;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  // Not find_first_not_of, which would take a quarter of the time of reading a large table.
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string normalized_name(std::string_view typed) {
  std::string name(trimmed(typed));
  for (char& letter : name) {
    letter = letter == ' ' || letter == '-'
                 ? '_'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return name;
}

std::string bare_name(std::string_view typed) {
  std::string name = normalized_name(typed);
  std::erase(name, '_');
  return name;
}

std::optional<double> to_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::pair<std::string, std::string> split_setting(std::string_view setting) {
  const std::size_t equals = setting.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("'{}' has no value; write KEY=VALUE", setting));
  }
  return {std::string(trimmed(setting.substr(0, equals))),
          std::string(trimmed(setting.substr(equals + 1)))};
}

std::optional<std::string_view> closest_name(std::string_view typed,
                                             std::span<const std::string_view> known) {
  return closest_within(typed, known, typed.size() <= 5 ? 2 : 3);
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> known) {
  // The name is wrong in any case, so a looser guess does no harm.
  if (const auto closest = closest_within(typed, known, typed.size() <= 3 ? 2 : 3)) {
    return fmt::format("did you mean '{}'?", *closest);
  }
  return fmt::format("use one of {}", fmt::join(known, ", "));
}

}  // namespace orrery
