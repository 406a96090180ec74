#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// How to read programs' logs. See docs/reference/program-logs.md.

namespace orrery::scenarios {

inline constexpr long log_patterns_format = 1;

struct LinePattern {
  /// What a line that matches stands for. The last three give the value of a column.
  enum class Use : std::uint8_t {
    start,
    end,
    failure,
    phases_from,
    phases_until,
    phases,
    gpu,
    last,
    sum,
    count
  };

  Use use;
  std::string expression;
  /// The key, or the name of a part of the input.
  std::string column;
};

struct ProgramPatterns {
  std::string name;
  /// The unit of the time, such as "ms" or "ns/day".
  std::string unit = "s";
  /// In the order of their uses, so that the line that ends the phases is not one of them.
  std::vector<LinePattern> lines{};
};

std::string_view shipped_patterns_text();

/// Throws InputError with file, line, cause and remedy.
std::vector<ProgramPatterns> parse_log_patterns(std::string_view text,
                                                const std::string& file_name);

/// The programs of these files, and then the shipped ones. The first whose start fits a log wins.
std::vector<ProgramPatterns> read_log_patterns(std::span<const std::string> files);

}  // namespace orrery::scenarios
