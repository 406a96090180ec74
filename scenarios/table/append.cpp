#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/csv.hpp"
#include "scenarios/table/run_table.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace orrery::scenarios {
namespace {

/// Each writer replaces the file, so retry until the locked file is the one that `path` names.
Descriptor locked(const std::filesystem::path& path) {
  std::error_code shown_by_open;
  std::filesystem::create_directories(path.parent_path(), shown_by_open);
  for (;;) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (file.number() < 0) {
      throw InputError(fmt::format("cannot write {}: {}; choose another path", path.string(),
                                   std::strerror(errno)));
    }
    checked(TEMP_FAILURE_RETRY(::flock(file.number(), LOCK_EX)), "lock " + path.string());
    struct stat held{};
    struct stat named{};
    checked(::fstat(file.number(), &held), "inspect " + path.string());
    if (::stat(path.c_str(), &named) == 0 && named.st_ino == held.st_ino) return file;
  }
}

std::string text_if_stored(const std::filesystem::path& path) {
  std::error_code unseen;
  return std::filesystem::is_regular_file(path, unseen) ? read_file(path, max_table_bytes) : "";
}

std::vector<std::string> all_columns() {
  std::vector<std::string> columns{"format", "origin"};
  columns.insert(columns.end(), run_columns().begin(), run_columns().end());
  columns.emplace_back("seconds");
  columns.insert(columns.end(), note_columns().begin(), note_columns().end());
  return columns;
}

/// The columns without which these rows would read back as something else.
std::vector<std::string> needed_columns(std::span<const Measurement> measurements) {
  std::vector<std::string> needed{"seconds"};
  for (const Measurement& measurement : measurements) {
    for (const std::string& setting : to_settings(measurement.run)) {
      needed.push_back(setting.substr(0, setting.find('=')));
    }
    // Sizes are written even at their defaults, since the application file may be edited.
    for (const Argument* argument : measurement.run.workload->traits().arguments) {
      if (measurement.run.is_described() && argument->role == Role::size)
        needed.emplace_back(argument->name);
    }
    for (const auto& [name, value] : measurement.notes) needed.push_back(name);
  }
  return needed;
}

std::string cell_of(const Measurement& measurement, const std::string& column, bool decimal_comma) {
  if (column == "format") return std::to_string(run_table_format);
  if (column == "origin") return "measured";
  if (is_run_column(column)) return column_text(measurement.run, column);
  if (column == "seconds") {
    std::string text = fmt::format("{:.9g}", measurement.seconds);
    if (decimal_comma) std::ranges::replace(text, '.', ',');
    return text;
  }
  const auto note = measurement.notes.find(column);
  std::string text = note == measurement.notes.end() ? "" : note->second;
  if (decimal_comma && (column.starts_with(phase_prefix) || column == "gpu_joules"))
    std::ranges::replace(text, '.', ',');
  return text;
}

/// The table's text with a longer header, and as many more empty cells in each row.
std::string widened(const std::string& text, const RunTable& table, std::size_t old_columns) {
  std::string wider;
  auto row = table.rows.begin();
  read_csv(text, table.separator, table.file_name, [&](std::size_t line, auto record) {
    std::vector<std::string> fields(record.begin(), record.end());
    if (line == table.header_line) {
      fields.insert(fields.end(), table.columns.begin() + old_columns, table.columns.end());
    } else if (row != table.rows.end() && row->line == line) {
      fields.resize(table.columns.size());
      ++row;
    }
    wider += csv_line(fields, table.separator);
    return true;
  });
  return wider;
}

}  // namespace

RunTable read_growing_table(const std::filesystem::path& path, Cells cells) {
  const std::string text = text_if_stored(path);
  return is_run_table(text) ? parse_run_table(text, path.string(), cells) : RunTable{path.string()};
}

void clear_unless_table(const std::filesystem::path& path) {
  const std::string text = text_if_stored(path);
  if (!text.empty() && !is_run_table(text)) write_file(path, "");
}

void append_measurements(const std::filesystem::path& path,
                         std::span<const Measurement> measurements) {
  const Descriptor lock = locked(path);
  std::string text = read_file(path, max_table_bytes);
  if (text.empty()) text = csv_line(all_columns());
  RunTable table = parse_run_table(text, path.string());
  const std::size_t old_columns = table.columns.size();
  for (const std::string& column : needed_columns(measurements)) {
    if (std::ranges::count(table.columns, column) == 0) table.columns.push_back(column);
  }
  if (table.columns.size() > old_columns) text = widened(text, table, old_columns);
  if (!text.ends_with('\n')) text += '\n';
  for (const Measurement& measurement : measurements) {
    std::vector<std::string> cells;
    for (const std::string& column : table.columns) {
      cells.push_back(cell_of(measurement, column, table.decimal_comma));
    }
    text += csv_line(cells, table.separator);
  }
  write_file(path, text);
}

}  // namespace orrery::scenarios
