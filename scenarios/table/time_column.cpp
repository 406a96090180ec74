#include "scenarios/table/time_column.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"

namespace orrery::scenarios {

TimeColumn::TimeColumn(const std::vector<std::string>& names, const Records& records) {
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (const auto heading = time_headed(names[index]))
      candidates_.push_back({index, names[index], *heading, false});
  }
  const auto is_part = [](const Candidate& each) { return !each.heading.is_whole; };
  if (!std::ranges::all_of(candidates_, is_part)) std::erase_if(candidates_, is_part);
  std::ranges::stable_partition(candidates_,
                                [](const Candidate& each) { return each.heading.per.empty(); });
  for (Candidate& each : candidates_) each.decimal_comma = has_decimal_commas(records, each.index);
}

bool TimeColumn::takes(std::size_t index) const {
  return std::ranges::count(candidates_, index, &Candidate::index) > 0;
}

double TimeColumn::Candidate::seconds_in(std::string_view cell) const {
  if (!heading.is_rate) return parse_seconds(name, cell, heading.unit_seconds, decimal_comma);
  const double rate = parse_real(name, cell, decimal_comma);
  require(rate > 0, "{} is {}; give a positive rate, or remove the row", name, cell);
  return heading.unit_seconds / rate;
}

std::optional<double> TimeColumn::seconds_in(Fields fields) {
  const std::string_view cell = field_at(fields, candidates_.front().index);
  if (cell.empty()) return std::nullopt;
  const double seconds = candidates_.front().seconds_in(cell);
  for (Candidate& other : std::span(candidates_).subspan(1)) {
    const std::string_view other_cell = field_at(fields, other.index);
    if (other_cell.empty()) continue;
    const double other_seconds = other.seconds_in(other_cell);
    if (!other.ratio)
      other.ratio = other.heading.per == heading().per ? 1 : other_seconds / seconds;
    // Each may have been rounded, and a clock counts whole seconds.
    const bool has_clock =
        cell.find(':') != std::string_view::npos || other_cell.find(':') != std::string_view::npos;
    require(std::abs(other_seconds / *other.ratio - seconds) <=
                std::max(0.02 * std::abs(seconds), has_clock ? 1.0 : 0.0),
            "the columns '{}' and '{}' could both be the time, and they disagree; leave one out, "
            "as with --ignore-column '{}'",
            name(), other.name, other.name);
  }
  return seconds;
}

bool has_decimal_commas(const Records& records, std::size_t column) {
  bool commas = false;
  records.for_each_row([&](std::size_t /*line*/, Fields fields) {
    std::string_view number = field_at(fields, column);
    // Without its unit.
    number = number.substr(0, number.find_last_of("0123456789") + 1);
    const std::size_t mark = number.find_last_of(".,");
    if (mark == std::string_view::npos || could_be_thousands(number, number[mark])) return true;
    commas = number[mark] == ',';
    return false;
  });
  return commas;
}

}  // namespace orrery::scenarios
