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

/// A cell as text. `digits` is the number of significant digits of a real number.
std::string text_of(const Cell& cell, int digits);

/// A command's result, independent of the output format.
struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows{};
};

/// Adds columns on the right; `cells_of` gives each row's new cells. If the user's table already
/// has a column of that name, that one gets the prefix input_.
void extend(Table& table, const std::vector<std::string>& columns,
            const std::function<std::vector<Cell>(std::size_t)>& cells_of);

/// Joins tables: row i of `outer` is put in front of every row of `inner[i]`.
Table nested(const Table& outer, const std::vector<Table>& inner);

/// Concatenates the tables' rows, with the union of their columns.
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
