#pragma once

#include <string>
#include <string_view>
#include <vector>

// Command lines, as words and as a shell's text.

namespace orrery::calibrate {

using Words = std::vector<std::string>;

/// Quotes and joins words so that a shell reads them back unchanged.
std::string shell_words(const Words& words);

/// The words that a shell makes of `text`, with quotes, ~ and variables. It runs no command.
/// Throws InputError, naming the `option` that the text came from.
Words words_of(const std::string& text, std::string_view option);

void append(Words& words, const Words& more);

void replace_all(std::string& text, std::string_view from, std::string_view to);

}  // namespace orrery::calibrate
