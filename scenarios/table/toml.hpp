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

/// The table's entries in file order, which toml++ does not keep, with keys spelt as in `keys`.
std::vector<Entry> entries_of(const toml::table& table, std::span<const std::string_view> keys,
                              const std::string& file_name);

/// A number or a string as the text of a table cell. Anything else throws InputError.
std::string text_of(const toml::node& node, const std::string& key);

}  // namespace orrery::scenarios
