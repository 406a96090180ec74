#include "scenarios/logs/program_log.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/logs/line_matcher.hpp"
#include "scenarios/table/csv.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

using LineUse = LinePattern::Use;

/// The lines from a program's start to its end.
struct LoggedRun {
  std::size_t line;
  std::map<std::string, std::string> cells{};
  std::map<std::string, double> totals{};
  std::map<std::string, double> phase_seconds{};
  std::string failure{};
  bool is_in_phases = false;
  bool has_ended = false;
};

/// "Wait + Comm. F" becomes wait_comm_f, which an application file can give a phase.
std::string phase_name_of(std::string_view label) {
  std::string name;
  for (const unsigned char letter : label) {
    if (std::isalnum(letter)) {
      name += static_cast<char>(std::tolower(letter));
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

/// Without the blanks at its end, so that a pattern can end in $.
std::string_view take_log_line(std::string_view& text) {
  const std::string_view line = take_line(text);
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

void take_match(LoggedRun& run, const LinePattern& pattern, std::string_view line,
                const std::vector<std::string_view>& groups) {
  const auto number = [&](std::size_t group) {
    return to_number(group < groups.size() ? groups[group] : "").value_or(NAN);
  };
  switch (pattern.use) {
    case LineUse::start:
      break;
    case LineUse::end:
      run.has_ended = true;
      break;
    case LineUse::failure:
      if (run.failure.empty()) run.failure = fmt::format("says '{:.100}'", trimmed(line));
      break;
    case LineUse::phases_from:
    case LineUse::phases_until:
      run.is_in_phases = pattern.use == LineUse::phases_from;
      break;
    case LineUse::phases:
      if (run.is_in_phases && number(1) >= 0 && number(1) <= 1e9)
        run.phase_seconds[phase_name_of(groups[0])] += number(1);
      break;
    case LineUse::gpu:
      run.cells["device"] = "gpu";
      break;
    case LineUse::last:
      if (!groups.empty()) run.cells[pattern.column] = groups[0];
      break;
    case LineUse::sum:
      run.totals[pattern.column] += number(0);
      break;
    case LineUse::count:
      ++run.totals[pattern.column];
      break;
  }
}

std::vector<LoggedRun> logged_runs(std::string_view text, const ProgramPatterns& program) {
  std::vector<std::string> expressions;
  for (const LinePattern& pattern : program.lines) expressions.push_back(pattern.expression);
  const LineMatcher matcher(expressions);
  const bool has_section =
      std::ranges::count(program.lines, LineUse::phases_from, &LinePattern::use) > 0;
  std::vector<LoggedRun> runs;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_log_line(text);
    const std::vector<int> matches = matcher.matches(line);
    if (std::ranges::any_of(matches,
                            [&](int i) { return program.lines[i].use == LineUse::start; })) {
      require(runs.size() < max_table_rows, "more than the limit of {} runs; split the log",
              max_table_rows);
      runs.push_back({.line = number, .is_in_phases = !has_section});
    }
    if (runs.empty() || runs.back().has_ended) continue;
    for (const int i : matches)
      take_match(runs.back(), program.lines[i], line, matcher.groups(i, line));
  }
  for (LoggedRun& run : runs) {
    for (const auto& [column, total] : run.totals)
      run.cells[column] = fmt::format("{:.15g}", total);
  }
  return runs;
}

/// Why the run does not count. Empty if it does.
std::string fault_of(LoggedRun& run) {
  if (!run.failure.empty()) return run.failure;
  if (!run.has_ended) return "is cut off before its end";
  // Fortran prints stars for a number that is too wide.
  const std::string& time = run.cells["time"];
  if (time.find_first_of("123456789") == std::string::npos) return "states no time";
  if (run.cells["steps"] == "0") return "did no steps";
  if (run.cells["nodes"].empty() && run.cells["ranks"].empty()) return "states no ranks";
  return "";
}

/// The program that starts first in the text, or null.
const ProgramPatterns* program_of(std::string_view text, const std::string& file_name,
                                  std::span<const ProgramPatterns> programs) {
  std::vector<std::string> starts;
  for (const ProgramPatterns& program : programs)
    starts.push_back(
        std::ranges::find(program.lines, LineUse::start, &LinePattern::use)->expression);
  const LineMatcher matcher(starts);
  const ProgramPatterns* found = nullptr;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::vector<int> matches = matcher.matches(take_log_line(text));
    if (matches.empty()) continue;
    const ProgramPatterns& program = programs[matches.front()];
    if (found == nullptr) found = &program;
    if (program.name == found->name) continue;
    throw InputError(file_name, number,
                     fmt::format("a run of {} follows one of {}; give each a file of its own",
                                 program.name, found->name));
  }
  return found;
}

}  // namespace

std::optional<RunTable> parse_program_log(std::string_view text, const std::string& file_name,
                                          std::span<const ProgramPatterns> programs,
                                          const TimingOptions& options) {
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  const std::string shown = as_shown(text);
  const ProgramPatterns* program = program_of(shown, file_name, programs);
  if (program == nullptr) return std::nullopt;
  require(implied_application() != nullptr,
          "{} is a log of {}; give one --application that describes it, or use orrery scale",
          file_name, program->name);
  RunTable table{.file_name = file_name, .program = program->name};
  std::map<std::size_t, LoggedRun> complete;
  for (LoggedRun& run : logged_runs(shown, *program)) {
    if (const std::string fault = fault_of(run); !fault.empty()) {
      table.warnings.push_back(fmt::format("{}:{}: skipped this run of {}, which {}", file_name,
                                           run.line, program->name, fault));
    } else {
      complete.emplace(run.line, std::move(run));
    }
  }
  std::vector<std::string> columns{"device"};
  for (const LinePattern& pattern : program->lines) {
    if (pattern.use >= LineUse::last) columns.push_back(pattern.column);
  }
  Records records{columns, [&](const OnRecord& on_record) {
                    for (auto& [line, run] : complete) {
                      std::vector<std::string> cells;
                      for (const std::string& column : columns) cells.push_back(run.cells[column]);
                      if (!on_record(line, cells)) return;
                    }
                  }};
  std::ranges::replace(records.header, std::string("time"), "time (" + program->unit + ")");
  read_rows(table, records, Cells::drop, {.timings = &options});
  for (Row& row : table.rows) row.phase_seconds = std::move(complete.at(row.line).phase_seconds);
  return table;
}

}  // namespace orrery::scenarios
