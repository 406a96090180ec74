#include "nbody/program/snapshot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "nbody/jobs.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace orrery::nbody {
namespace {

constexpr std::array<std::string_view, 7> columns = {"mass", "x", "y", "z", "vx", "vy", "vz"};
constexpr std::array<std::string_view, 8> keys = {
    "format", "bodies", "precision", "softening", "time_step", "step", "time", "initial_energy"};

double finite_number(std::string_view name, std::string_view text) {
  const std::optional<double> number = to_number(text);
  if (!number || !std::isfinite(*number)) {
    throw InputError(fmt::format("{} is '{:.40}': give a finite number, such as 0.25", name, text));
  }
  return *number;
}

long whole_number(std::string_view name, std::string_view text, long least, long most) {
  const double number = finite_number(name, text);
  if (number != std::floor(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(most)) {
    throw InputError(
        fmt::format("{} is {}: give a whole number from {} to {}", name, number, least, most));
  }
  return static_cast<long>(number);
}

/// Cells hold only names and numbers, so none has a separator inside its quotes.
std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells = split(line, separator);
  for (std::string& cell : cells) {
    std::erase(cell, '"');
    cell = std::string(trimmed(cell));
  }
  if (separator == ' ') std::erase(cells, "");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

char separator_of(std::string_view line) {
  const std::size_t found = line.find_first_of(",;\t|");
  return found == std::string_view::npos ? ' ' : line[found];
}

class SnapshotReader {
 public:
  void read_line(std::string_view line) {
    if (cells_in_row_ > 0) {
      read_body(cells_of(line, separator_));
    } else if (line.find('=') != std::string_view::npos && !line.starts_with("sep=")) {
      read_setting(line);
    } else {
      read_header(line);
    }
  }

  Snapshot finish() {
    if (cells_in_row_ == 0) {
      throw InputError(fmt::format("no header row: a snapshot is UTF-8 text with the columns {}",
                                   fmt::join(columns, ",")));
    }
    if (snapshot_.bodies.size() == 0) throw InputError("no bodies: add a row for each");
    if (declared_bodies_ && *declared_bodies_ != snapshot_.bodies.size()) {
      throw InputError(
          fmt::format("{} bodies where the top says {}: copy the file again if it was "
                      "cut short, or else correct that line",
                      snapshot_.bodies.size(), *declared_bodies_));
    }
    return std::move(snapshot_);
  }

 private:
  void read_setting(std::string_view line) {
    // A spreadsheet adds quotes and empty cells.
    line = line.substr(0, line.find_last_not_of(",;|\t\r \"") + 1);
    const auto [typed, value] = split_setting(line.substr(line.find_first_not_of("\"# \t")));
    const std::string key = normalized_name(typed);
    if (key == "format") {
      if (finite_number(key, value) != snapshot_format) {
        throw InputError(
            fmt::format("this is snapshot format {}, and this program reads {}: "
                        "use a newer Orrery",
                        value, snapshot_format));
      }
    } else if (key == "bodies") {
      declared_bodies_ = whole_number(key, value, 1, most_snapshot_bodies);
    } else {
      apply_setting(snapshot_, key, trimmed(value));
    }
  }

  /// A line that names few of the columns is a title.
  void read_header(std::string_view line) {
    separator_ = separator_of(line);
    std::vector<std::string> names = cells_of(line, separator_);
    for (std::string& name : names) name = normalized_name(name);
    const auto named = [&](std::string_view column) { return std::ranges::count(names, column); };
    if (std::ranges::count_if(columns, named) < 4) return;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (named(columns[i]) != 1) {
        throw InputError(fmt::format("the header must name the column '{}' once, as in {}",
                                     columns[i], fmt::join(columns, ",")));
      }
      places_[i] = std::ranges::find(names, columns[i]) - names.begin();
    }
    cells_in_row_ = names.size();
  }

  void read_body(const std::vector<std::string>& cells) {
    // A comment needs a space after #, or a row starting with a spreadsheet's #VALUE! would vanish.
    if (cells.empty() || cells[0] == "#" || cells[0].starts_with("# ")) return;
    if (cells.size() > cells_in_row_ || cells.size() <= std::ranges::max(places_)) {
      throw InputError(fmt::format("{} cells where the header has {}: give one number a column",
                                   cells.size(), cells_in_row_));
    }
    if (snapshot_.bodies.size() == most_snapshot_bodies) {
      throw InputError(fmt::format("a snapshot holds at most {} bodies", most_snapshot_bodies));
    }
    std::array<double, columns.size()> values{};
    for (std::size_t i = 0; i < columns.size(); ++i) {
      values[i] = finite_number(columns[i], cells[places_[i]]);
      if (!snapshot_.single_precision) continue;
      if (std::abs(values[i]) > std::numeric_limits<float>::max()) {
        throw InputError(
            fmt::format("{} is too large for single precision: set precision=double", columns[i]));
      }
      values[i] = static_cast<float>(values[i]);
    }
    if (values[0] < 0) throw InputError("the mass is negative: give 0 or more");
    snapshot_.bodies.positions.push_back({values[1], values[2], values[3], values[0]});
    snapshot_.bodies.velocities.push_back({values[4], values[5], values[6], 0});
  }

  Snapshot snapshot_;
  std::optional<long> declared_bodies_;
  char separator_ = ',';
  /// 0 until the header has been read.
  std::size_t cells_in_row_ = 0;
  std::array<std::size_t, columns.size()> places_{};
};

}  // namespace

void apply_setting(Snapshot& snapshot, const std::string& key, std::string_view text) {
  if (key == "precision") {
    const std::string name = normalized_name(text);
    if (name != "single" && name != "double") {
      throw InputError(fmt::format("precision is '{:.40}': choose single or double", text));
    }
    snapshot.single_precision = name == "single";
  } else if (key == "softening") {
    snapshot.softening = finite_number(key, text);
    if (snapshot.softening < least_softening) {
      throw InputError(fmt::format("softening is {}: give {} or more", text, least_softening));
    }
  } else if (key == "time_step") {
    snapshot.time_step = finite_number(key, text);
    if (snapshot.time_step == 0) throw InputError("time_step is 0: give a step such as 0.01");
  } else if (key == "step") {
    snapshot.step = whole_number(key, text, 0, 1L << 53);
  } else if (key == "time") {
    snapshot.time = finite_number(key, text);
  } else if (key == "initial_energy") {
    snapshot.initial_energy = finite_number(key, text);
  } else {
    throw InputError(fmt::format("unknown setting '{:.40}': {}", key, suggestion(key, keys)));
  }
}

std::string snapshot_text(const Snapshot& snapshot) {
  std::string text = fmt::format(
      "# Orrery N-body snapshot\n# format={}\n# bodies={}\n# precision={}\n# softening={}\n"
      "# time_step={}\n# step={}\n# time={}\n",
      snapshot_format, snapshot.bodies.size(), snapshot.single_precision ? "single" : "double",
      snapshot.softening, snapshot.time_step, snapshot.step, snapshot.time);
  if (snapshot.initial_energy)
    text += fmt::format("# initial_energy={}\n", *snapshot.initial_energy);
  text += fmt::format("{}\n", fmt::join(columns, ","));
  for (long i = 0; i < snapshot.bodies.size(); ++i) {
    const Vec4<double>& body = snapshot.bodies.positions[i];
    const Vec4<double>& velocity = snapshot.bodies.velocities[i];
    const std::array row = {body.mass, body.x, body.y, body.z, velocity.x, velocity.y, velocity.z};
    text += snapshot.single_precision ? fmt::format("{:.9g}\n", fmt::join(row, ","))
                                      : fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

Snapshot parse_snapshot(std::string_view text, const std::string& file_name) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  SnapshotReader reader;
  std::size_t line = 0;
  try {
    while (!text.empty()) {
      const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
      ++line;
      reader.read_line(text.substr(0, end));
      text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
    }
    return reader.finish();
  } catch (const InputError& error) {
    throw InputError(file_name, std::max<std::size_t>(line, 1), error.what());
  }
}

Snapshot read_snapshot(const std::filesystem::path& path) {
  return parse_snapshot(read_file(path, most_snapshot_bytes), path.string());
}

}  // namespace orrery::nbody
