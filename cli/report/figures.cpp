#include <cctype>

#include "cli/report/chart.hpp"

namespace orrery::cli::report {

std::string Chart::id() const {
  std::string name;
  for (const unsigned char letter : title) {
    if (std::isalnum(letter) != 0) {
      name += static_cast<char>(std::tolower(letter));
    } else if (!name.ends_with('-')) {
      name += '-';
    }
  }
  if (name.ends_with('-')) name.pop_back();
  return name;
}

Table data_of(const Chart& chart) {
  Table table;
  const auto add = [&](std::vector<Cell> cells, const std::optional<Bounds>& bounds,
                       Source source) {
    cells.insert(cells.end(), {bounds ? Cell(bounds->low) : Cell(),
                               bounds ? Cell(bounds->high) : Cell(), name_of(source)});
    table.rows.push_back(std::move(cells));
  };
  if (chart.bars.empty()) {
    table.columns = {"series", chart.x.title, chart.y.title, "low", "high", "origin"};
    for (const auto* list : {&chart.lines, &chart.points}) {
      for (const Point& point : *list)
        add({point.series, point.x, point.y}, point.bounds, point.source);
    }
  } else {
    table.columns = {"series", "row", "start", chart.x.title, "low", "high", "origin"};
    for (const Bar& bar : chart.bars)
      add({bar.series, bar.row, bar.start, bar.length}, bar.bounds, bar.source);
  }
  return table;
}

}  // namespace orrery::cli::report
