#pragma once

#include <string>
#include <variant>
#include <vector>

#include "cli/command.hpp"

namespace orrery::cli {

/// A number as the user typed it: echoed unchanged in tables and CSV, a number in JSON.
struct TypedNumber {
  std::string text;
  double value;
};

using Cell = std::variant<std::monostate, std::string, long, double, TypedNumber>;

/// One result, whatever the format that it is printed in.
struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows{};
};

/// Adds --format table|csv|json, with table as the default.
void add_format_option(Command command, std::string& format);

std::string formatted(const Table& table, const std::string& format);

/// Prints to standard output.
void print(const Table& table, const std::string& format);

}  // namespace orrery::cli
