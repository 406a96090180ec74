#pragma once

#include <string>
#include <string_view>

#include <toml++/toml.h>

namespace orrery::scenarios {

/// Throws an InputError with the line, which ends in `remedy`.
toml::table parse_toml(std::string_view text, const std::string& file_name,
                       std::string_view remedy);

/// A number or a string as it would stand in a cell. Anything else is an InputError.
std::string text_of(const toml::node& node, const std::string& key);

}  // namespace orrery::scenarios
