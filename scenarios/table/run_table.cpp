#include "scenarios/table/run_table.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/csv.hpp"
#include "scenarios/table/derived.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

using Fields = std::span<const std::string>;

constexpr std::size_t max_columns = 256;
constexpr std::size_t max_title_lines = 100;

/// The columns of measured and predicted phase times, for all described applications.
const std::set<std::string>& phase_columns() {
  return derived_from_applications([] {
    std::set<std::string> columns;
    for (const Application* application : all_applications()) {
      for (const PhaseName& phase : application->traits().phase_names) {
        for (const std::string_view prefix : {phase_prefix, predicted_phase_prefix})
          columns.insert(std::string(prefix) + phase.name);
      }
    }
    return columns;
  });
}

/// Run columns come first, so that they have the same positions here as in run_columns().
const std::vector<std::string_view>& known_columns() {
  return derived_from_applications([] {
    std::vector<std::string_view> list(run_columns().begin(), run_columns().end());
    list.insert(list.end(), {"format", "origin", "seconds"});
    list.insert(list.end(), note_columns().begin(), note_columns().end());
    list.insert(list.end(), answer_columns().begin(), answer_columns().end());
    list.insert(list.end(), phase_columns().begin(), phase_columns().end());
    return list;
  });
}

/// The position in known_columns(), or its size if the column is unknown.
std::size_t position_of(std::string_view typed) {
  const auto& known = known_columns();
  if (typed.size() > 64) return known.size();
  return std::ranges::find(known, bare_name(typed), bare_name) - known.begin();
}

/// The header is the first record that names two known columns. It also reveals the separator.
void find_header(std::string_view text, RunTable& table) {
  std::size_t most_known = 0;
  for (const char separator : {',', ';', '\t', '|'}) {
    try {
      read_csv(text, separator, table.file_name, [&](std::size_t line, Fields fields) {
        const std::size_t known = std::ranges::count_if(
            fields.first(std::min(fields.size(), max_columns)),
            [](const std::string& field) { return position_of(field) < known_columns().size(); });
        const bool comment = fields.size() > 1 && fields.front().starts_with("# ");
        if (known < 2 || comment) return line < max_title_lines;
        if (known > most_known) {
          most_known = known;
          table.separator = separator;
          table.header_line = line;
        }
        return false;
      });
    } catch (const InputError&) {
      continue;  // With the wrong separator, quotes do not pair up.
    }
  }
  if (most_known > 0) return;
  throw InputError(table.file_name, 1,
                   "no header found; a run table is CSV with a row of column names, such as "
                   "workload,nodes,steps,bodies,seconds");
}

/// Parses a share. A note is never refused, so text that is not a number gives 0. A share has no
/// thousands, so a comma in it is a decimal mark.
double share_in(std::string_view note) {
  std::string text(note);
  std::ranges::replace(text, ',', '.');
  if (!text.ends_with('%')) return to_number(text).value_or(0);
  text.pop_back();
  return to_number(trimmed(text)).value_or(0) / 100;
}

class RowReader {
 public:
  RowReader(RunTable& table, Cells cells) : table_(table), cells_(cells) {}

  void read(std::size_t line, Fields fields) {
    if (line == table_.header_line) return read_header(fields);
    const auto blank = [](const std::string& field) { return trimmed(field).empty(); };
    if (line < table_.header_line || std::ranges::all_of(fields, blank)) return;
    if (std::ranges::equal(fields, typed_header_)) return;
    if (fields.front().starts_with('#') &&
        (fields.size() < positions_.size() || std::ranges::all_of(fields.subspan(1), blank))) {
      return;
    }
    const std::size_t count = std::min(fields.size(), positions_.size());
    if (!std::ranges::all_of(fields.subspan(count), blank) || count < least_fields_) {
      throw InputError(fmt::format(
          "the row has {} cells and the header {}; give it one for each column, and put quotes "
          "round a cell that contains '{}'",
          fields.size(), positions_.size(), table_.separator));
    }
    if (table_.rows.size() == max_table_rows) {
      throw InputError(fmt::format("more than the limit of {} rows; split it", max_table_rows));
    }
    table_.rows.push_back(row_of(line, fields.first(count)));
  }

 private:
  void read_header(Fields fields) {
    if (fields.size() > max_columns) {
      throw InputError(fmt::format("more than the limit of {} columns; remove some", max_columns));
    }
    typed_header_.assign(fields.begin(), fields.end());
    for (const std::string& field : fields) {
      const std::size_t position = position_of(field);
      const bool known = position < known_columns().size();
      const std::string name(known ? known_columns()[position] : trimmed(field));
      if (known && std::ranges::count(positions_, position) > 0) {
        throw InputError(fmt::format("column {} is given twice; remove one", name));
      }
      positions_.push_back(position);
      table_.columns.push_back(name);
      if (name == "seconds" || name == "workload") least_fields_ = positions_.size();
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string& name = table_.columns[i];
      if (positions_[i] == known_columns().size() && !name.empty() && !table_.is_later_answer(name))
        note_unknown(name);
    }
    for (const char* name : {"alternative", "orrery_alternative"}) {
      if (table_.is_later_answer(name) && std::ranges::count(table_.columns, name) > 0)
        alternative_column_ = name;
    }
    if (std::ranges::count(table_.columns, "workload") == 0 && implied_application() == nullptr) {
      throw InputError("the workload column is missing; add it, with a name such as nbody");
    }
  }

  /// Ignoring a misspelt column would silently give its default to every row.
  void note_unknown(const std::string& name) {
    std::vector<std::string_view> guarded = known_columns();
    // Tables older than these columns may have similar names of their own.
    for (const char* later : {"worker_balance", "lost_cpu_share", "gpu_joules"})
      std::erase(guarded, later);
    std::erase_if(guarded, [](std::string_view known) {
      // Names of one or two letters are all close to each other.
      return is_later_run_column(known) && (!is_size_column(known) || known.size() < 3);
    });
    const auto closest = closest_name(name, guarded);
    if (closest && std::ranges::none_of(typed_header_, [&](const std::string& other) {
          return bare_name(other) == bare_name(*closest);
        })) {
      throw InputError(fmt::format(
          "unknown column '{}'; did you mean '{}'? If it is your own, give it a less similar name",
          name, *closest));
    }
    table_.warnings.push_back(
        fmt::format("{}:{}: column '{:.60}' is not one of Orrery's, and is ignored",
                    table_.file_name, table_.header_line, name));
  }

  Row row_of(std::size_t line, Fields fields) {
    Row row{.run = {}, .line = line};
    if (implied_application() != nullptr) row.run.workload = implied_application();
    // Check the format first, since a newer one may give the other cells other meanings.
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (table_.columns[i] == "format") check_format("run table", fields[i], run_table_format);
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string_view text = trimmed(fields[i]);
      const std::string_view name = table_.columns[i];
      if (text.empty()) {
        if (name == "workload") throw InputError("workload is empty; fill it, or remove the row");
      } else if (is_later(positions_[i])) {
        continue;
      } else if (positions_[i] < run_columns().size()) {
        set_column(row.run, positions_[i], text);
      } else if (name == "origin") {
        row.origin = value_named<Origin>(name, text);
      } else if (name == "seconds") {
        row.seconds = seconds_of(text);
      } else if (name == "lost_cpu_share") {
        row.disturbed = share_in(text) > tolerated_lost_cpu_share;
      } else if (name == "gpu_joules") {
        row.gpu_joules = joules_of(line, text);
      } else if (name == "predicted_seconds") {
        row.predicted_seconds = parse_real(name, text, table_.decimal_comma);
      }
    }
    if (row.predicted_seconds) row.answered = std::make_shared<Answered>(answered_in(fields));
    set_later_columns(row.run, fields);
    row.run = completed(std::move(row.run));
    if (row.run.is_described()) read_phases(row, fields);
    if (cells_ == Cells::keep) {
      for (const std::string& field : fields) row.cells.emplace_back(trimmed(field));
      row.cells.resize(positions_.size());
    }
    return row;
  }

  Answered answered_in(Fields fields) const {
    const auto cell = [&](std::string_view column) {
      const std::size_t index = std::ranges::find(table_.columns, column) - table_.columns.begin();
      return index < fields.size() ? std::string(trimmed(fields[index])) : "";
    };
    const auto seconds = [&](std::string_view column) {
      std::string text = cell(column);
      std::ranges::replace(text, ',', '.');
      const std::optional<double> number = to_number(text);
      return number > 0 && number < 1e30 ? number : std::nullopt;
    };
    return {seconds("low_seconds"), seconds("high_seconds"), normalized_name(cell("basis")),
            alternative_column_ ? cell(*alternative_column_) : ""};
  }

  void read_phases(Row& row, Fields fields) const {
    for (const PhaseName& phase : row.run.workload->traits().phase_names) {
      const std::string column = std::string(phase_prefix) + phase.name;
      const std::size_t index = std::ranges::find(table_.columns, column) - table_.columns.begin();
      if (index >= fields.size() || trimmed(fields[index]).empty()) continue;
      const double seconds = parse_real(column, trimmed(fields[index]), table_.decimal_comma);
      // A profiler's clock may start a little before the run's.
      constexpr double slack = 1.1;
      require(seconds >= 0 && seconds <= slack * row.seconds.value_or(1e9),
              "{} is {}, which is {}; give a rank's mean time in seconds, or leave it empty",
              column, trimmed(fields[index]),
              seconds < 0 ? "negative" : "more than the whole run's");
      row.phase_seconds[phase.name] = seconds;
    }
  }

  static bool is_later(std::size_t position) {
    return position < run_columns().size() &&
           position >= run_columns().size() - later_run_columns().size();
  }

  void set_later_columns(Run& run, Fields fields) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!is_later(positions_[i]) || trimmed(fields[i]).empty()) continue;
      const std::string& name = table_.columns[i];
      if (applies(run, name)) {
        set_column(run, name, fields[i]);
      } else if (ignored_somewhere_.insert(name).second) {
        table_.warnings.push_back(
            fmt::format("{}:{}: column '{}' is ignored in the rows that it does not apply to",
                        table_.file_name, table_.header_line, name));
      }
    }
  }

  /// A stored table may have its own column named gpu_joules, so a bad cell only gives a warning.
  std::optional<double> joules_of(std::size_t line, std::string_view text) {
    try {
      const double joules = parse_real("gpu_joules", text, table_.decimal_comma);
      require(joules > 0 && joules < 1e15, "gpu_joules is {}; give a positive number of joules",
              text);
      return joules;
    } catch (const InputError& error) {
      if (ignored_somewhere_.insert("gpu_joules").second) {
        table_.warnings.push_back(
            fmt::format("{}:{}: {}. Such cells are ignored", table_.file_name, line, error.what()));
      }
      return std::nullopt;
    }
  }

  double seconds_of(std::string_view text) const {
    const double seconds = parse_real("seconds", text, table_.decimal_comma);
    if (seconds >= 1e-12 && seconds <= 1e9) return seconds;
    const char* fault = seconds < 0 ? "negative" : seconds == 0 ? "zero" : "outside 1e-12 to 1e9";
    throw InputError(fmt::format("seconds is {}, which is {}; correct the time, or remove the row",
                                 text, fault));
  }

  RunTable& table_;
  Cells cells_;
  std::vector<std::string> typed_header_;
  std::vector<std::size_t> positions_;
  std::size_t least_fields_ = 0;
  std::optional<std::string> alternative_column_;
  std::set<std::string> ignored_somewhere_;
};

/// The first value of `seconds` that can be read only one way decides.
bool times_have_decimal_commas(std::string_view text, const RunTable& table) {
  std::size_t column = max_columns;
  bool commas = false;
  read_csv(text, table.separator, table.file_name, [&](std::size_t line, Fields fields) {
    if (line == table.header_line) {
      column = std::ranges::find(fields, "seconds", bare_name) - fields.begin();
      return column < fields.size();
    }
    if (column >= fields.size()) return true;
    const std::string_view time = trimmed(fields[column]);
    const std::size_t mark = time.find_last_of(".,");
    if (mark == std::string_view::npos || could_be_thousands(time, time[mark])) return true;
    commas = time[mark] == ',';
    return false;
  });
  return commas;
}

}  // namespace

bool RunTable::is_later_answer(std::string_view column) const {
  const auto has = [&](std::string_view name) { return std::ranges::count(columns, name) > 0; };
  const bool is_renamed = column.starts_with(renamed_prefix);
  if (is_renamed) column.remove_prefix(renamed_prefix.size());
  return std::ranges::count(later_answer_columns(), column) > 0 && has("predicted_gpu_joules") &&
         (is_renamed || !has(fmt::format("{}{}", renamed_prefix, column)));
}

RunTable parse_run_table(std::string_view text, const std::string& file_name, Cells cells) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(
        file_name, 1,
        "this is not UTF-8 text (it may be UTF-16 or a workbook); save it as CSV UTF-8");
  }
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  RunTable table{.file_name = file_name};
  find_header(text, table);
  table.decimal_comma = times_have_decimal_commas(text, table);
  RowReader reader(table, cells);
  read_csv(text, table.separator, file_name, [&](std::size_t line, Fields fields) {
    at_line(file_name, line, [&] { reader.read(line, fields); });
    return true;
  });
  return table;
}

RunTable read_run_table(const std::filesystem::path& path, Cells cells) {
  return parse_run_table(read_file(path, max_table_bytes), path.string(), cells);
}

}  // namespace orrery::scenarios
