#include <algorithm>
#include <cctype>
#include <optional>

#include "calibrate/import/log.hpp"
#include "scenarios/table/csv.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

// The kernel summary of `nsys stats`, as aligned text or as CSV. It has an "Instances" column,
// where the summaries of API calls and of copies have "Num Calls" or "Count".

namespace orrery::calibrate {
namespace {

using Cells = std::vector<std::string>;

/// Without a separator it is aligned text, whose cells are two spaces apart or have bars between
/// them.
Cells cells_of(std::string_view line, char separator) {
  Cells cells;
  if (separator != 0) {
    try {
      scenarios::read_csv(line, separator, "", [&](std::size_t, auto record) {
        for (const std::string& cell : record) cells.emplace_back(trimmed(cell));
        return false;
      });
    } catch (const InputError&) {
      return {std::string(line.substr(0, line.find(separator)))};  // Cut off inside its quotes.
    }
    return cells;
  }
  while (!(line = trimmed(line)).empty()) {
    const std::size_t end = std::min({line.find("  "), line.find_first_of("|\t"), line.size()});
    if (end > 0) cells.emplace_back(trimmed(line.substr(0, end)));
    line.remove_prefix(std::max<std::size_t>(end, 1));
  }
  return cells;
}

/// The unit that a heading has in brackets. Older versions give nanoseconds without saying so.
double unit_seconds_of(const std::string& heading) {
  for (const auto& [unit, seconds] : {std::pair("(us", 1e-6),
                                      {"(\u00b5s", 1e-6},
                                      {"(\u03bcs", 1e-6},
                                      {"(ms", 1e-3},
                                      {"(s", 1.0}}) {
    if (heading.find(unit) != std::string::npos) return seconds;
  }
  return 1e-9;
}

class NsysReader {
 public:
  explicit NsysReader(Log& log) : log_(log) {}

  void read(std::size_t number, std::string_view line) {
    if (normalized_name(line).find("total_time") != line.npos) {
      const std::size_t first = line.find_first_of(",;");
      separator_ = first == line.npos ? '\0' : line[first];
      header_ = cells_of(in_lower_case(line), separator_);
      if (column_of("instances") == header_.size() || column_of("name") == header_.size())
        header_.clear();
    } else if (line.starts_with("**")) {
      header_.clear();
    } else if (!header_.empty()) {
      read_row(number, cells_of(line, separator_));
    }
  }

  std::vector<KernelTime> kernels;

 private:
  static std::string in_lower_case(std::string_view line) {
    std::string lower(line);
    for (char& letter : lower)
      letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
  }

  std::size_t column_of(std::string_view heading) const {
    return std::ranges::find_if(
               header_, [&](const std::string& each) { return each.starts_with(heading); }) -
           header_.begin();
  }

  /// Commas separate thousands, except in semicolon-separated files, where they are decimal marks.
  std::optional<double> number_in(std::string cell) const {
    if (separator_ != ';') std::erase(cell, ',');
    try {
      return scenarios::parse_real("", cell, separator_ == ';');
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  void read_row(std::size_t number, const Cells& cells) {
    const auto has_digit = [](const std::string& cell) {
      return cell.find_first_of("0123456789") != std::string::npos;
    };
    if (cells.empty() || (!number_in(cells.front()) && std::ranges::count_if(cells, has_digit) < 3))
      return;
    const auto value = [&](std::string_view heading) {
      const std::size_t column = column_of(heading);
      return column < header_.size() ? number_in(cells[column]).value_or(0) : 0;
    };
    const auto seconds = [&](std::string_view heading) {
      return column_of(heading) < header_.size()
                 ? value(heading) * unit_seconds_of(header_[column_of(heading)])
                 : 0;
    };
    if (cells.size() < header_.size() || !(value("instances") >= 1 && value("total") > 0))
      return log_.skip(number,
                       "the kernel's row is truncated, or has no number of calls or total time");
    // In aligned text a launch's shape takes several cells, but the name is still the last.
    const std::string& name = separator_ == 0 ? cells.back() : cells[column_of("name")];
    kernels.push_back({number, name, seconds("total"), value("instances"), seconds("med"),
                       seconds("max"), seconds("min")});
  }

  Log& log_;
  Cells header_;
  char separator_ = 0;
};

}  // namespace

std::vector<KernelTime> read_nsys_statistics(Log& log) {
  NsysReader reader(log);
  log.for_each_line([&](std::size_t number, std::string_view line) { reader.read(number, line); });
  return reader.kernels;
}

}  // namespace orrery::calibrate
