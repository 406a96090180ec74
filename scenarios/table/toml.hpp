#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toml++/toml.h>

namespace orrery::scenarios {

/// Throws an InputError with the line, which ends in `remedy`.
toml::table parse_toml(std::string_view text, const std::string& file_name,
                       std::string_view remedy);

struct Entry {
  std::string key;
  const toml::node* value;
  std::size_t line;
};

/// In the order of the file, which toml++ does not keep, and with each key as `keys` spells it.
std::vector<Entry> entries_of(const toml::table& table, std::span<const std::string_view> keys,
                              const std::string& file_name);

/// A number or a string as it would stand in a cell. Anything else is an InputError.
std::string text_of(const toml::node& node, const std::string& key);

}  // namespace orrery::scenarios
