#include "scenarios/table/numbers.hpp"

#include <algorithm>
#include <cctype>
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

/// [d-]hh:mm:ss, d-hh:mm or mm:ss, with a fraction if it ends in seconds.
std::optional<double> clock_seconds(std::string_view text, bool starts_with_hours) {
  double seconds = 0;
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  if (has_days) {
    if (!all_digits(text.substr(0, dash))) return std::nullopt;
    seconds = 86'400 * to_number(text.substr(0, dash)).value_or(NAN);
    text.remove_prefix(dash + 1);
  }
  std::vector<std::string> parts = split(text, ':');
  if (parts.size() > 3) return std::nullopt;
  double unit = has_days || starts_with_hours || parts.size() == 3 ? 3600 : 60;
  for (std::string& part : parts) {
    if (unit == 1) std::ranges::replace(part, ',', '.');
    const std::optional<double> count = to_number(part);
    if (!count || !all_digits(part.substr(0, unit == 1 ? part.find('.') : part.size())) ||
        (&part != &parts.front() && *count >= 60))
      return std::nullopt;
    seconds += *count * unit;
    unit /= 60;
  }
  return seconds;
}

/// Numbers that each have a unit, such as "1 h 20 min".
std::optional<double> seconds_with_units(std::string_view what, std::string_view text,
                                         bool decimal_comma) {
  double seconds = 0;
  while (!text.empty()) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789.,eE+- "));
    text.remove_prefix(number.size());
    const std::string_view word = text.substr(0, text.find_first_of("0123456789"));
    text.remove_prefix(word.size());
    const std::optional<double> unit = seconds_in_unit(normalized_name(word));
    if (number.empty() || !unit) return std::nullopt;
    seconds += parse_real(what, number, decimal_comma) * *unit;
  }
  return seconds;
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

std::optional<double> seconds_in_unit(std::string_view unit) {
  constexpr std::pair<std::string_view, double> units[] = {{"s", 1},
                                                           {"sec", 1},
                                                           {"second", 1},
                                                           {"ms", 1e-3},
                                                           {"msec", 1e-3},
                                                           {"millisecond", 1e-3},
                                                           {"us", 1e-6},
                                                           {"\u00b5s", 1e-6},
                                                           {"\u03bcs", 1e-6},
                                                           {"usec", 1e-6},
                                                           {"microsecond", 1e-6},
                                                           {"m", 60},
                                                           {"min", 60},
                                                           {"minute", 60},
                                                           {"h", 3600},
                                                           {"hr", 3600},
                                                           {"hour", 3600},
                                                           {"d", 86'400},
                                                           {"day", 86'400}};
  for (const auto& [name, seconds] : units) {
    const bool is_plural = name.size() > 1 && unit.ends_with('s');
    if (unit == name || (is_plural && unit.substr(0, unit.size() - 1) == name)) return seconds;
  }
  return std::nullopt;
}

double parse_seconds(std::string_view what, std::string_view text, double unit_seconds,
                     bool decimal_comma) {
  text = trimmed(text);
  const bool is_clock = text.find(':') != std::string_view::npos;
  const bool has_unit = !text.empty() && std::isalpha(static_cast<unsigned char>(text.back()));
  if (!is_clock && (!has_unit || to_number(text)))
    return parse_real(what, text, decimal_comma) * unit_seconds;
  const std::optional<double> seconds = is_clock ? clock_seconds(text, unit_seconds == 3600)
                                                 : seconds_with_units(what, text, decimal_comma);
  if (seconds) return *seconds;
  throw InputError(fmt::format(
      "{} is '{:.60}', which is not a time; write it like 83.5, 1.4 min or 00:01:23, or remove the "
      "row",
      what, text));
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
