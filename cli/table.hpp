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

/// With that many significant digits, if it is a real number.
std::string text_of(const Cell& cell, int digits);

/// One result, whatever the format that it is printed in.
struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows{};
};

/// Adds columns on the right; `cells_of` gives a row's. Where the user's table has taken a name,
/// the new column gets orrery_ in front of it.
void extend(Table& table, const std::vector<std::string>& columns,
            const std::function<std::vector<Cell>(std::size_t)>& cells_of);

/// Each row of `outer` in front of every row of its own `inner` table.
Table nested(const Table& outer, const std::vector<Table>& inner);

/// One below the other, with the columns of all.
Table stacked(const std::vector<Table>& tables);

Table without_empty_columns(const Table& table);

/// A share as a percentage with two decimals.
double percent(double share);

/// Adds --format table|csv|json, with table as the default.
void add_format_option(Command command, std::string& format);

std::string formatted(const Table& table, const std::string& format);

/// Prints to standard output.
void print(const Table& table, const std::string& format);

}  // namespace orrery::cli
