#include "scenarios/table/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// The digits of a whole number written in groups of three, such as 1,048,576.
std::optional<std::string> ungrouped(std::string_view text, std::string_view mark) {
  const std::size_t lead = text.find(mark);
  if (lead > 3 || text.starts_with('0') || !all_digits(text.substr(0, lead))) return std::nullopt;
  std::string digits(text.substr(0, lead));
  for (text.remove_prefix(lead); !text.empty(); text.remove_prefix(mark.size() + 3)) {
    if (!text.starts_with(mark) || text.size() < mark.size() + 3) return std::nullopt;
    if (!all_digits(text.substr(mark.size(), 3))) return std::nullopt;
    digits += text.substr(mark.size(), 3);
  }
  return digits;
}

std::optional<std::string> ungrouped(std::string_view text) {
  for (const std::string_view mark : {",", ".", " ", "'", "_", "\u00a0", "\u202f", "\u2019"}) {
    if (auto digits = ungrouped(text, mark)) return digits;
  }
  return std::nullopt;
}

/// The last point or comma is the decimal mark, unless the whole text is groups of digits.
std::optional<double> localized_number(std::string_view text) {
  const std::size_t mark = text.find_last_of(".,");
  const std::string_view whole = text.substr(0, mark);
  const auto digits = ungrouped(whole);
  if (mark == std::string_view::npos) return digits ? to_number(*digits) : std::nullopt;
  if (whole.find(text[mark]) != std::string_view::npos) {
    return to_number(ungrouped(text).value_or(""));
  }
  return to_number(
      fmt::format("{}.{}", digits.value_or(std::string(whole)), text.substr(mark + 1)));
}

[[noreturn]] void refuse_as_ambiguous(std::string_view what, std::string_view text) {
  throw InputError(fmt::format(
      "{} is '{}', where the mark may set off thousands or decimals; write the number with no "
      "thousands mark, and with a decimal point only if it has a fraction",
      what, text));
}

}  // namespace

bool could_be_thousands(std::string_view text, char mark) {
  return text.size() <= 7 && ungrouped(text, std::string_view(&mark, 1)).has_value();
}

double parse_real(std::string_view what, std::string_view text, bool decimal_comma) {
  text = trimmed(text);
  const bool percent = text.ends_with('%');
  const std::string_view digits = percent ? trimmed(text.substr(0, text.size() - 1)) : text;
  if (could_be_thousands(digits, decimal_comma ? '.' : ',')) refuse_as_ambiguous(what, text);
  auto number = to_number(digits);
  if (!number) number = localized_number(digits);
  if (!number) {
    throw InputError(
        fmt::format("{} is '{:.60}', which is not a number; write one, with no unit", what, text));
  }
  if (!std::isfinite(*number)) {
    throw InputError(fmt::format("{} is {}; give a finite number, or remove the row", what,
                                 std::isnan(*number) ? "NaN" : "infinite"));
  }
  return percent ? *number / 100 : *number;
}

long parse_count(std::string_view what, std::string_view text, long lowest, long highest) {
  text = trimmed(text);
  double number = 0;
  if (all_digits(text) && text.size() < 16) {
    for (const char digit : text) number = 10 * number + (digit - '0');
  } else if (text.starts_with("2^")) {
    number = std::exp2(parse_real(what, text.substr(2)));
  } else if (could_be_thousands(text, '.') || could_be_thousands(text, ',')) {
    // A count has no fraction, so only 1.000 can be read both ways.
    if (text.ends_with("000") && text[text.size() - 4] == '.') refuse_as_ambiguous(what, text);
    number = parse_real(what, ungrouped(text).value_or(""));
  } else {
    number = parse_real(what, text);
  }
  if (number != std::floor(number) || number < lowest || number > highest) {
    throw InputError(fmt::format("{} is {:.60}; give a whole number from {} to the limit of {}",
                                 what, text, lowest, highest));
  }
  return static_cast<long>(number);
}

void check_format(std::string_view kind, std::string_view stated, long newest) {
  if (trimmed(stated).empty()) return;
  const long format = parse_count("format", stated, 1, 1'000'000);
  if (format <= newest) return;
  throw InputError(fmt::format(
      "this {} has format {}, and this release reads up to format {}; use a newer Orrery", kind,
      format, newest));
}

}  // namespace orrery::scenarios
