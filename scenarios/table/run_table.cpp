#include "scenarios/table/run_table.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/derived.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/table/timing_columns.hpp"
#include "scenarios/table/upgrade.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::size_t max_columns = 256;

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
  const auto& known = derived_from_applications([] {
    std::vector<std::string> bare;
    for (const std::string_view name : known_columns()) bare.push_back(bare_name(name));
    return bare;
  });
  if (typed.size() > 64) return known.size();
  return std::ranges::find(known, bare_name(typed)) - known.begin();
}

/// The key, or ID.KEY, as the platform spells it.
std::optional<std::string> platform_key_of(std::string_view typed,
                                           std::span<const std::string_view> keys) {
  if (typed.size() > 256) return std::nullopt;
  typed = trimmed(typed);
  const std::size_t name_start = typed.rfind('.') + 1;
  const auto key = std::ranges::find(keys, bare_name(typed.substr(name_start)), bare_name);
  if (key == keys.end()) return std::nullopt;
  return fmt::format("{}{}", typed.substr(0, name_start), *key);
}

bool is_known_column(const std::string& field, const TableContext& context) {
  if (position_of(field) < known_columns().size() || platform_key_of(field, context.platform_keys))
    return true;
  if (context.timings == nullptr) return false;
  const Quantity quantity = quantity_headed(field);
  const bool is_label = quantity >= Quantity::size_per_worker && quantity <= Quantity::repetition;
  return (quantity != Quantity::other && !is_label) || time_headed(field);
}

/// Finds the first record with `least_known` known columns, under the separator that gives most.
bool find_header(std::string_view text, RunTable& table, const TableContext& context,
                 std::string_view separators, bool in_comments, std::size_t least_known = 2) {
  std::size_t most_known = 0;
  for (const char separator : separators) {
    for_each_header(text, separator, [&](std::size_t line, Fields fields) {
      const std::size_t known = std::ranges::count_if(
          fields.first(std::min(fields.size(), max_columns)),
          [&](const std::string& field) { return is_known_column(field, context); });
      if (fields.size() < 2 || known < least_known ||
          (!in_comments && fields.front().starts_with("# ")))
        return true;
      if (known > most_known) {
        most_known = known;
        table.separator = separator;
        table.header_line = line;
      }
      return false;
    });
  }
  return most_known > 0;
}

constexpr std::string_view cell_separators = ",;\t|";

/// Timings may also have a header such as "# nodes,time", or columns that are aligned with spaces.
bool find_header(std::string_view text, RunTable& table, const TableContext& context) {
  return find_header(text, table, context, cell_separators, false) ||
         (context.timings && (find_header(text, table, context, cell_separators, true) ||
                              find_header(text, table, context, " ", true)));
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
  RowReader(RunTable& table, const Records& records, Cells cells, const TableContext& context)
      : table_(table), cells_(cells), context_(context), upgrade_(table) {
    at_line(table.file_name, table.header_line, [&] { read_header(records.header); });
    if (context.timings) take_timing_columns(records);
    at_line(table.file_name, table.header_line, [&] { check_header(); });
    const std::size_t seconds = std::ranges::find(table.columns, "seconds") - table.columns.begin();
    table.decimal_comma = seconds < table.columns.size() && has_decimal_commas(records, seconds);
  }

  void finish() { upgrade_.finish(); }

  void read(std::size_t line, Fields fields) {
    const auto blank = [](const std::string& field) { return trimmed(field).empty(); };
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
    // Check the format first, since a newer one may give the other cells other meanings.
    check_format("run table", cell_of(fields, "format"), run_table_format);
    if (timing_ && !timing_->keeps(line, fields)) return;
    table_.rows.push_back(row_of(line, upgrade_.row(fields.first(count))));
    for (const std::size_t index : label_columns_)
      table_.rows.back().labels.emplace_back(field_at(fields, index));
  }

 private:
  void read_header(std::vector<std::string> names) {
    if (names.size() > max_columns) {
      throw InputError(fmt::format("more than the limit of {} columns; remove some", max_columns));
    }
    TableUpgrade::rename(names);
    for (std::string& field : names) {
      if (context_.timings &&
          std::ranges::count(context_.timings->ignored_columns, bare_name(field), bare_name) > 0)
        field.clear();
      const std::size_t position = position_of(field);
      const bool known = position < known_columns().size();
      const auto key = known ? std::nullopt : platform_key_of(field, context_.platform_keys);
      const std::string name =
          key.value_or(std::string(known ? known_columns()[position] : trimmed(field)));
      require(!(known || key) || std::ranges::count(table_.columns, name) == 0,
              "column {} is given twice; remove one", name);
      if (key) platform_columns_.push_back(positions_.size());
      positions_.push_back(position);
      table_.columns.push_back(name);
      if (name == "seconds" || name == "workload") least_fields_ = positions_.size();
    }
  }

  bool is_unknown(std::size_t index) const {
    return positions_[index] == known_columns().size() &&
           !table_.is_answer(table_.columns[index]) &&
           std::ranges::count(platform_columns_, index) == 0;
  }

  /// Leaves to TimingColumns those that it reads, and notes which of the others are labels.
  void take_timing_columns(const Records& records) {
    std::vector<bool> is_own;
    for (std::size_t i = 0; i < positions_.size(); ++i) is_own.push_back(!is_unknown(i));
    timing_.emplace(table_, is_own, records, *context_.timings);
    const Run implied{.workload = implied_application(), .device = DeviceKind::gpu};
    const bool is_implied = table_.is_foreign && implied_application() != nullptr &&
                            std::ranges::count(table_.columns, "workload") == 0;
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      std::string& name = table_.columns[i];
      // Whoever writes "Wall time" does not mean a task graph's by "Iterations".
      const bool is_namesake =
          is_implied && positions_[i] < run_columns().size() && !applies(implied, name);
      const bool is_setting = std::ranges::count(platform_columns_, i) > 0;
      if (!timing_->takes(i) && !name.empty() && (!is_own[i] || is_namesake || is_setting)) {
        label_columns_.push_back(i);
        table_.label_columns.push_back(name);
      }
      if (!timing_->takes(i) && !is_namesake) continue;
      if (!timing_->takes(i)) warn_of_ignoring(name);
      name.clear();
      positions_[i] = known_columns().size();
      std::erase(platform_columns_, i);
    }
  }

  void check_header() {
    for (std::size_t i = 0; i < positions_.size(); ++i) {
      const std::string& name = table_.columns[i];
      const bool is_expected =
          !table_.program.empty() || quantity_headed(name) == Quantity::job_name;
      if (is_unknown(i) && !name.empty() && !(table_.is_foreign && is_expected)) note_unknown(i);
    }
    if (std::ranges::count(table_.columns, "workload") == 0 &&
        context_.shared.workload() == nullptr) {
      throw InputError("the workload column is missing; add it, with a name such as nbody");
    }
  }

  std::string_view cell_of(Fields fields, std::string_view column) const {
    return field_at(fields, std::ranges::find(table_.columns, column) - table_.columns.begin());
  }

  /// Ignoring a misspelt column would silently give its default to every row.
  void note_unknown(std::size_t index) {
    const std::string& name = table_.columns[index];
    std::vector<std::string_view> guarded = known_columns();
    // Short names are all close to each other.
    std::erase_if(guarded, [](std::string_view known) { return known.size() < 3; });
    // Measurements have columns such as latency_s, which are no misspelt settings.
    if (std::ranges::count(table_.columns, "seconds") == 0 && !table_.is_foreign) {
      std::ranges::copy_if(context_.platform_keys, std::back_inserter(guarded),
                           [](std::string_view key) { return key.size() > 5; });
    }
    // In other people's tables, only a size is likely to have been meant.
    if (table_.is_foreign) std::erase_if(guarded, std::not_fn(is_size_column));
    const auto closest = closest_name(name, guarded);
    if (closest && std::ranges::count(table_.columns, *closest) == 0 &&
        !upgrade_.excuses(index, *closest))
      throw InputError(misspelt_column(name, *closest));
    warn_of_ignoring(name);
  }

  void warn_of_ignoring(const std::string& column) {
    table_.warnings.push_back(
        fmt::format("{}:{}: column '{:.60}' is not one of Orrery's, and is ignored",
                    table_.file_name, table_.header_line, column));
  }

  Row row_of(std::size_t line, Fields fields) {
    Row row{.run = {}, .line = line};
    // The valid sizes depend on the workload, so that is set first.
    if (const std::string_view workload = cell_of(fields, "workload"); !workload.empty()) {
      set_column(row.run, "workload", workload);
    } else if (const Application* implied = context_.shared.workload()) {
      row.run.workload = implied;
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string_view text = trimmed(fields[i]);
      const std::string_view name = table_.columns[i];
      if (name == "workload") {
        require(!text.empty(), "workload is empty; fill it, or remove the row");
      } else if (text.empty()) {
        continue;
      } else if (std::ranges::count(platform_columns_, i) > 0) {
        row.platform_settings.push_back(fmt::format("{}={}", name, text));
      } else if (positions_[i] < run_columns().size()) {
        set_column(row.run, positions_[i], text);
      } else if (name == "origin") {
        row.origin = value_named<Origin>(name, text);
      } else if (name == "seconds") {
        row.seconds = checked_seconds(parse_seconds(name, text, 1, table_.decimal_comma));
      } else if (name == "lost_cpu_share") {
        row.disturbed = share_in(text) > tolerated_lost_cpu_share;
      } else if (name == "gpu_joules") {
        row.gpu_joules = joules_of(text);
      } else if (name == "predicted_seconds") {
        row.predicted_seconds = parse_real(name, text, table_.decimal_comma);
      }
    }
    if (const auto seconds = timing_ ? timing_->fill(row.run, fields) : std::nullopt)
      row.seconds = checked_seconds(*seconds);
    if (row.predicted_seconds) row.answered = std::make_shared<Answered>(answered_in(fields));
    const std::vector<std::string> taken = context_.shared.fill(
        row.run, [&](std::string_view column) { return !cell_of(fields, column).empty(); });
    row.run = completed(std::move(row.run), taken);
    if (row.run.is_described()) read_phases(row, fields);
    if (cells_ == Cells::keep) {
      for (const std::string& field : fields) row.cells.emplace_back(trimmed(field));
      row.cells.resize(positions_.size());
    }
    return row;
  }

  Answered answered_in(Fields fields) const {
    const auto cell = [&](std::string_view column) { return std::string(cell_of(fields, column)); };
    const auto seconds = [&](std::string_view column) {
      std::string text = cell(column);
      std::ranges::replace(text, ',', '.');
      const std::optional<double> number = to_number(text);
      return number > 0 && number < 1e30 ? number : std::nullopt;
    };
    return {seconds("low_seconds"), seconds("high_seconds"), normalized_name(cell("basis")),
            cell("alternative")};
  }

  void read_phases(Row& row, Fields fields) const {
    for (const PhaseName& phase : row.run.workload->traits().phase_names) {
      const std::string column = std::string(phase_prefix) + phase.name;
      const std::string_view text = cell_of(fields, column);
      if (text.empty()) continue;
      const double seconds = parse_real(column, text, table_.decimal_comma);
      // A profiler's clock may start a little before the run's.
      constexpr double slack = 1.1;
      require(seconds >= 0 && seconds <= slack * row.seconds.value_or(1e9),
              "{} is {}, which is {}; give a rank's mean time in seconds, or leave it empty",
              column, text, seconds < 0 ? "negative" : "more than the whole run's");
      row.phase_seconds[phase.name] = seconds;
    }
  }

  double joules_of(std::string_view text) const {
    const double joules = parse_real("gpu_joules", text, table_.decimal_comma);
    require(joules > 0 && joules < 1e15,
            "gpu_joules is {}; give a positive number of joules, or leave it empty", text);
    return joules;
  }

  static double checked_seconds(double seconds) {
    if (seconds >= 1e-12 && seconds <= 1e9) return seconds;
    const char* fault = seconds < 0 ? "negative" : seconds == 0 ? "zero" : "outside 1e-12 to 1e9";
    throw InputError(fmt::format("seconds is {}, which is {}; correct the time, or remove the row",
                                 seconds, fault));
  }

  RunTable& table_;
  Cells cells_;
  const TableContext& context_;
  TableUpgrade upgrade_;
  std::optional<TimingColumns> timing_;
  std::vector<std::size_t> positions_;
  std::size_t least_fields_ = 0;
  std::vector<std::size_t> platform_columns_;
  std::vector<std::size_t> label_columns_;
};

}  // namespace

bool RunTable::is_answer(std::string_view column) const {
  return std::ranges::count(answer_columns(), column) > 0 ||
         (std::ranges::count(answer_detail_columns(), column) > 0 && !is_run_column(column) &&
          std::ranges::count(columns, "predicted_seconds") > 0);
}

bool has_header(std::string_view text, const TableContext& context) {
  RunTable table;
  return find_header(text.substr(text.starts_with("\ufeff") ? 3 : 0), table, context);
}

bool is_run_table(std::string_view text) { return has_header(text, {}); }

void read_rows(RunTable& table, const Records& records, Cells cells, const TableContext& context) {
  RowReader reader(table, records, cells, context);
  records.for_each_row([&](std::size_t line, Fields fields) {
    at_line(table.file_name, line, [&] { reader.read(line, fields); });
    return true;
  });
  reader.finish();
}

RunTable parse_run_table(std::string_view text, const std::string& file_name, Cells cells,
                         const TableContext& context) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError(
        file_name, 1,
        "this is not UTF-8 text (it may be UTF-16 or a workbook); save it as CSV UTF-8");
  }
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  RunTable table{.file_name = file_name};
  // A header with one known name gets an error that says what it lacks.
  if (!find_header(text, table, context) &&
      !(context.timings && find_header(text, table, context, cell_separators, false, 1))) {
    throw InputError(file_name, 1,
                     context.timings
                         ? "no header found, and no known program's log; a table has a row of "
                           "column names such as nodes,seconds, and --log-patterns adds a program"
                         : "no header found; a run table is CSV with a row of column names, such "
                           "as workload,nodes,steps,bodies,seconds");
  }
  read_rows(table, records_of(text, table.separator, table.header_line, file_name), cells, context);
  return table;
}

RunTable read_run_table(const std::filesystem::path& path, Cells cells,
                        const TableContext& context) {
  return parse_run_table(read_file(path, max_table_bytes), path.string(), cells, context);
}

}  // namespace orrery::scenarios
