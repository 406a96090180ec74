#include <algorithm>

#include <fmt/format.h>

#include "calibrate/fit/validate.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::calibrate {

using namespace scenarios;

namespace {

double number_of(const std::string& column, const std::string& text) {
  if (!trimmed(text).starts_with("2^")) return parse_real(column, text);
  return static_cast<double>(parse_count(column, text, 0, 1L << 60));
}

}  // namespace

Condition::Condition(const std::string& text) : text_(text) {
  constexpr std::string_view joiner = " and ";
  for (std::size_t first = 0; first <= text.size();) {
    const std::size_t end = std::min(text.find(joiner, first), text.size());
    clauses_.push_back(clause_of(text.substr(first, end - first)));
    first = end + joiner.size();
  }
}

Condition::Clause Condition::clause_of(const std::string& text) {
  const std::size_t first = text.find_first_of("<>=!");
  const std::size_t end = text.find_first_not_of("<>=!", first);
  if (end == std::string::npos) {
    throw InputError(fmt::format(
        "'{}' is not a condition; write one like 'nodes>16' or 'bodies=65536', in quotes", text));
  }
  constexpr auto relations = name_list("=", "==", "!=", "<", "<=", ">", ">=");
  Clause clause{
      std::string(run_columns()[index_of_name("column", text.substr(0, first), run_columns())]),
      std::string(relations[index_of_name("relation", text.substr(first, end - first), relations)]),
      split(text.substr(end), ',')};
  const bool orders = clause.relation.find_first_of("<>") == 0;
  if (orders && (!is_numeric_column(clause.column) || clause.values.size() > 1)) {
    throw InputError(
        fmt::format("'{}' needs a numeric column and one number, without commas; or use =", text));
  }
  for (const std::string& value : clause.values) {
    Run scratch;
    if (is_numeric_column(clause.column)) {
      number_of(clause.column, value);
    } else {
      set_column(scratch, clause.column, value);
    }
  }
  return clause;
}

bool Condition::holds(const Clause& clause, const Run& run) {
  if (!applies(run, clause.column)) return false;
  const std::string actual = column_text(run, clause.column);
  const auto order = [&](const std::string& value) -> std::partial_ordering {
    if (!is_numeric_column(clause.column)) return bare_name(actual) <=> bare_name(value);
    return parse_real(clause.column, actual) <=> number_of(clause.column, value);
  };
  const bool equal = std::ranges::any_of(
      clause.values, [&](const std::string& value) { return order(value) == 0; });
  if (clause.relation == "!=") return !equal;
  if (equal) return clause.relation.ends_with('=');
  return clause.relation.starts_with(order(clause.values.front()) < 0 ? '<' : '>');
}

bool Condition::matches(const Run& run) const {
  return std::ranges::all_of(clauses_, [&](const Clause& clause) { return holds(clause, run); });
}

}  // namespace orrery::calibrate
