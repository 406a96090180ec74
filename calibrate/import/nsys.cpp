#include <algorithm>
#include <optional>

#include "calibrate/import/log.hpp"
#include "scenarios/table/csv.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

// The kernel summary of `nsys stats`, as aligned text or as CSV. The summaries of API calls and of
// copies that stand beside it count "Num Calls" or "Count" where it counts "Instances".

namespace orrery::calibrate {
namespace {

using Cells = std::vector<std::string>;

/// Of aligned text, cells are two spaces apart, or have bars between them.
Cells cells_of(std::string_view line, bool is_csv) {
  Cells cells;
  if (is_csv) {
    try {
      scenarios::read_csv(line, ',', "", [&](std::size_t, auto record) {
        cells.assign(record.begin(), record.end());
        return false;
      });
    } catch (const InputError&) {
      return {std::string(line.substr(0, line.find(',')))};  // Cut off inside its quotes.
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

std::optional<double> number_in(std::string cell) {
  std::erase(cell, ',');
  return to_number(cell);
}

/// By what a heading has in brackets. Older versions give nanoseconds without saying so.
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
    if (line.find("Total Time") != line.npos) {
      is_csv_ = line.find(',') != line.npos;
      header_ = cells_of(line, is_csv_);
      if (std::ranges::count(header_, "Instances") == 0 || header_.back() != "Name")
        header_.clear();
    } else if (line.starts_with("**")) {
      header_.clear();
    } else if (!header_.empty()) {
      read_row(number, cells_of(line, is_csv_));
    }
  }

  std::vector<KernelTime> kernels;

 private:
  void read_row(std::size_t number, const Cells& cells) {
    if (cells.empty() || !number_in(cells.front())) return;
    const auto value = [&](std::string_view heading, bool is_time = true) -> double {
      const auto found = std::ranges::find_if(
          header_, [&](const std::string& each) { return each.starts_with(heading); });
      if (found == header_.end()) return 0;
      return number_in(cells[found - header_.begin()]).value_or(0) *
             (is_time ? unit_seconds_of(*found) : 1);
    };
    if (cells.size() < header_.size() || !(value("Instances", false) >= 1))
      return log_.skip(number, "the kernel's row is truncated");
    kernels.push_back({number, cells.back(), value("Total Time"), value("Instances", false),
                       value("Med"), value("Max"), value("Min")});
  }

  Log& log_;
  Cells header_;
  bool is_csv_ = false;
};

}  // namespace

std::vector<KernelTime> read_nsys_statistics(Log& log) {
  NsysReader reader(log);
  log.for_each_line([&](std::size_t number, std::string_view line) { reader.read(number, line); });
  return reader.kernels;
}

}  // namespace orrery::calibrate
