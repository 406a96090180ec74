#include "platforms/quantity.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <optional>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::platforms {
namespace {

struct Unit {
  std::string spelling;
  double factor = 1;
};

struct Prefix {
  std::string_view symbol;
  std::string_view word;
  double factor;
};

// Ordered so that no entry hides a later one that starts like it.
constexpr std::array<Prefix, 11> large_prefixes{{{"Ki", "kibi", 0x1p10},
                                                 {"Mi", "mebi", 0x1p20},
                                                 {"Gi", "gibi", 0x1p30},
                                                 {"Ti", "tebi", 0x1p40},
                                                 {"E", "exa", 1e18},
                                                 {"P", "peta", 1e15},
                                                 {"T", "tera", 1e12},
                                                 {"G", "giga", 1e9},
                                                 {"M", "mega", 1e6},
                                                 {"k", "kilo", 1e3},
                                                 {"", "", 1}}};

constexpr std::array<Prefix, 5> small_prefixes{{{"", "", 1},
                                                {"m", "milli", 1e-3},
                                                {"u", "micro", 1e-6},
                                                {"n", "nano", 1e-9},
                                                {"p", "pico", 1e-12}}};

/// Whether the unit is this prefix followed by one of the bases, in any letter case.
bool spells(const std::string& lower_case_unit, const Prefix& prefix,
            std::initializer_list<std::string_view> bases) {
  return std::ranges::any_of(bases, [&](std::string_view base) {
    return lower_case_unit == normalized_name(prefix.symbol).append(base) ||
           lower_case_unit == std::string(prefix.word).append(base);
  });
}

std::optional<Unit> bandwidth_unit(std::string_view typed) {
  const std::string lower = normalized_name(typed);
  for (const Prefix& prefix : large_prefixes) {
    const Unit bits{fmt::format("{}bps", prefix.symbol), prefix.factor / 8};
    const Unit bytes{fmt::format("{}Bps", prefix.symbol), prefix.factor};
    if (spells(lower, prefix, {"bit/s", "bits/s", "bit/sec", "bits/sec", "bit"})) return bits;
    if (spells(lower, prefix, {"byte/s", "bytes/s", "byte/sec", "bytes/sec"})) return bytes;
    if (!spells(lower, prefix, {"bps", "b/s", "b/sec"})) continue;
    // Only the case of the B tells bits from bytes, so the case must look deliberate.
    const bool careful_prefix = typed.starts_with(prefix.symbol) || typed.starts_with('K');
    if (!careful_prefix || !(typed.ends_with('s') || typed.ends_with("sec"))) {
      throw InputError(fmt::format("'{}' could be bits or bytes; write {} for bits or {} for bytes",
                                   typed, bits.spelling, bytes.spelling));
    }
    return typed.find('B') == std::string_view::npos ? bits : bytes;
  }
  return std::nullopt;
}

std::optional<Unit> latency_unit(std::string_view typed) {
  std::string lower = normalized_name(typed);
  // Accept both the micro sign and the Greek letter mu.
  if (lower.starts_with("\u00b5") || lower.starts_with("\u03bc")) lower.replace(0, 2, "u");
  if (lower == "m") {
    throw InputError("SimGrid reads 'm' as minutes; write us for microseconds, or ms");
  }
  for (const Prefix& prefix : small_prefixes) {
    if (spells(lower, prefix, {"s", "sec", "secs", "second", "seconds"})) {
      return Unit{fmt::format("{}s", prefix.symbol), prefix.factor};
    }
  }
  return std::nullopt;
}

std::optional<Unit> speed_unit(std::string_view typed) {
  const std::string lower = normalized_name(typed);
  for (const Prefix& prefix : large_prefixes) {
    if (prefix.symbol.ends_with('i')) continue;
    if (typed == fmt::format("{}flops", prefix.word))
      return Unit{std::string(typed), prefix.factor};
    if (spells(lower, prefix, {"f", "f/s", "flop", "flops", "flop/s", "flops/s"})) {
      return Unit{fmt::format("{}f", prefix.symbol), prefix.factor};
    }
  }
  return std::nullopt;
}

/// Nobody gives a memory's size in bits, so the case of the B means nothing.
std::optional<Unit> size_unit(std::string_view typed) {
  for (const Prefix& prefix : large_prefixes) {
    if (spells(normalized_name(typed), prefix, {"b", "byte", "bytes"}))
      return Unit{fmt::format("{}B", prefix.symbol), prefix.factor};
  }
  return std::nullopt;
}

std::string_view example_of(Dimension dimension) {
  if (dimension == Dimension::size) return "256MiB";
  if (dimension == Dimension::bandwidth) return "100Gbps (bits) or 12.5GBps (bytes)";
  return dimension == Dimension::latency ? "1us or 500ns" : "50Gf (flops a second)";
}

/// Old platforms give bare numbers in base units. They are accepted if no other unit is plausible.
Unit implied_unit(double number, Dimension dimension) {
  if (dimension == Dimension::latency && number == 0) return {};
  if (dimension == Dimension::latency && number < 0.01) return {"s"};
  if (dimension == Dimension::bandwidth && number >= 1e6) return {"Bps"};
  if (dimension == Dimension::speed && number >= 1e6) return {"f"};
  throw InputError(fmt::format("the unit is missing; write it like {}", example_of(dimension)));
}

Unit unit_of(std::string_view typed, Dimension dimension) {
  const std::optional<Unit> unit = dimension == Dimension::bandwidth ? bandwidth_unit(typed)
                                   : dimension == Dimension::latency ? latency_unit(typed)
                                   : dimension == Dimension::size    ? size_unit(typed)
                                                                     : speed_unit(typed);
  if (unit) return *unit;
  if (typed.starts_with(',')) {
    throw InputError(
        "SimGrid cuts a number at a comma; write a decimal point, and no separator "
        "between thousands");
  }
  throw InputError(
      fmt::format("'{}' is not a unit for it; write it like {}", typed, example_of(dimension)));
}

}  // namespace

Quantity parse_quantity(std::string_view typed, Dimension dimension) {
  typed = trimmed(typed);
  if (typed.starts_with('+')) typed.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(typed.data(), typed.data() + typed.size(), number);
  if (error != std::errc() || !std::isfinite(number)) {
    throw InputError(fmt::format("this is not a number; write it like {}", example_of(dimension)));
  }
  if (number < 0 || (number == 0 && dimension != Dimension::latency)) {
    throw InputError(fmt::format("it cannot be {}; give a value like {}",
                                 number < 0 ? "negative" : "zero", example_of(dimension)));
  }
  const std::string_view digits = typed.substr(0, end - typed.data());
  std::string_view rest = trimmed(typed.substr(digits.size()));
  for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
    if (rest.starts_with(no_break_space)) rest.remove_prefix(no_break_space.size());
  }
  const Unit unit = rest.empty() ? implied_unit(number, dimension) : unit_of(rest, dimension);
  const double value = number * unit.factor;
  if (value > 1e24 || (number > 0 && value < 1e-24)) {
    throw InputError(
        fmt::format("it is out of range; give a value like {}", example_of(dimension)));
  }
  return {value, std::string(digits) + unit.spelling};
}

std::string quantity_text(double value, Dimension dimension, std::string_view like) {
  const auto scaled = [](double number, std::span<const Prefix> prefixes, std::string_view base) {
    for (const Prefix& prefix : prefixes) {
      if (prefix.symbol.ends_with('i')) continue;
      if (number >= prefix.factor * (1 - 1e-12)) {
        return fmt::format("{:.12g}{}{}", number / prefix.factor, prefix.symbol, base);
      }
    }
    return fmt::format("{:.12g}{}", number, base);
  };
  if (dimension == Dimension::latency) return scaled(value, small_prefixes, "s");
  if (dimension == Dimension::speed) return scaled(value, large_prefixes, "f");
  if (dimension == Dimension::size) {
    for (const auto& [symbol, bytes] : {std::pair{"GiB", 0x1p30}, {"MiB", 0x1p20}}) {
      if (std::fmod(value, bytes) == 0) return fmt::format("{:.12g}{}", value / bytes, symbol);
    }
    return scaled(value, large_prefixes, "B");
  }
  return like.ends_with("bps") ? scaled(value * 8, large_prefixes, "bps")
                               : scaled(value, large_prefixes, "Bps");
}

std::string_view doubt_about(double value, Dimension dimension) {
  if (dimension == Dimension::bandwidth) {
    if (value < 1e6) return "is slower than any cluster's network";
    return value > 1e16 ? "is faster than any network" : "";
  }
  if (dimension == Dimension::latency) {
    if (value >= 1e-3) return "is the latency of a wide-area link";
    return value > 0 && value < 1e-9 ? "is less than light needs for 30 cm" : "";
  }
  if (dimension == Dimension::size) return value < 1e4 ? "is smaller than any cache" : "";
  if (value < 1e7) return "is slower than any core";
  return value > 1e17 ? "is faster than any processor" : "";
}

int parse_count(std::string_view typed, int lowest, int highest) {
  const std::optional<double> number = to_number(typed);
  if (!number || *number != std::floor(*number) || *number < lowest || *number > highest) {
    throw InputError(fmt::format("'{}' does not fit; give a whole number from {} to {}",
                                 trimmed(typed), lowest, highest));
  }
  return static_cast<int>(*number);
}

}  // namespace orrery::platforms
