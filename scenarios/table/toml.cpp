#include "scenarios/table/toml.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "scenarios/names.hpp"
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

std::vector<Entry> entries_of(const toml::table& table, std::span<const std::string_view> keys,
                              const std::string& file_name) {
  std::vector<Entry> entries;
  std::set<std::string> seen;
  for (const auto& [typed, value] : table) {
    const std::size_t line = typed.source().begin.line;
    const std::string_view name = typed.str();
    std::string key;
    at_line(file_name, line, [&] {
      key = keys[index_of_name("key", name, keys)];
      if (!seen.insert(key).second) throw InputError(key + " is given twice; remove one");
    });
    entries.push_back({key, &value, line});
  }
  std::ranges::stable_sort(entries, {}, &Entry::line);
  return entries;
}

std::string text_of(const toml::node& node, const std::string& key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* count = node.as_integer()) return std::to_string(count->get());
  if (const auto* number = node.as_floating_point()) return fmt::to_string(number->get());
  throw InputError(key + " must be a number or text, or a flat list of them; rewrite it so");
}

}  // namespace orrery::scenarios
