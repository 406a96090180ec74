#include "calibrate/campaign/shell.hpp"

#include <wordexp.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/error.hpp"

namespace orrery::calibrate {

std::string shell_words(const Words& words) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=/.,:").find(letter) != std::string::npos;
  };
  Words quoted = words;
  for (std::string& word : quoted) {
    if (!word.empty() && std::ranges::all_of(word, plain)) continue;
    replace_all(word, "'", "'\\''");
    word = "'" + word + "'";
  }
  return fmt::format("{}", fmt::join(quoted, " "));
}

Words words_of(const std::string& text, std::string_view option) {
  wordexp_t expanded{};
  if (::wordexp(text.c_str(), &expanded, WRDE_NOCMD | WRDE_UNDEF) != 0) {
    throw InputError(fmt::format(
        "{} '{}' is not one plain command; close its quotes, set its variables, and put anything "
        "with | ; & < > or $(...) in a script",
        option, text));
  }
  const std::unique_ptr<wordexp_t, decltype(&::wordfree)> owner(&expanded, ::wordfree);
  return {expanded.we_wordv, expanded.we_wordv + expanded.we_wordc};
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
}

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace orrery::calibrate
