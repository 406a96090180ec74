#include "scenarios/table/toml.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {

toml::table parse_toml(std::string_view text, const std::string& file_name,
                       std::string_view remedy) {
  // toml++ recurses once for each part of a dotted key, with no limit of its own.
  constexpr long max_dots_a_line = 1000;
  std::size_t line_number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++line_number;
    if (std::ranges::count(line, '.') <= max_dots_a_line) continue;
    throw InputError(
        file_name, line_number,
        fmt::format("more than the limit of {} dots in a line; split it", max_dots_a_line));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw InputError(file_name, error.source().begin.line,
                     fmt::format("{}; {}", error.description(), remedy));
  }
}

std::string text_of(const toml::node& node, const std::string& key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* count = node.as_integer()) return std::to_string(count->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  throw InputError(key + " must be a number or text, or a flat list of them; rewrite it so");
}

}  // namespace orrery::scenarios
