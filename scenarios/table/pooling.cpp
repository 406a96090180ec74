#include "scenarios/table/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/headings.hpp"
#include "support/require.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

struct Labelled {
  const RunTable* table;
  const Row* row;
  std::string_view value;
};

[[noreturn]] void refuse_pair(const std::string& column, const Labelled& first,
                              const Labelled& second, std::string_view sign) {
  throw InputError(
      second.table->file_name, second.row->line,
      fmt::format("{0} is '{1:.60}' here and '{2:.60}' at {3}:{4}, {5}; choose with --only "
                  "'{0}={2:.60}', or pass --ignore-column '{0}' if they are runs of one problem",
                  column, second.value, first.value, first.table->file_name, first.row->line,
                  sign));
}

bool is_count_of(const Run& run, std::string_view digits) {
  std::vector<double> counts;
  for (const long count : {run.nodes, run.ranks(), run.nodes * run.workers_per_node})
    counts.push_back(static_cast<double>(count));
  for (const Argument* argument : run.workload->traits().arguments)
    counts.push_back(run.arguments.number(*argument));
  return std::ranges::count(counts, to_number(digits)) > 0;
}

/// Names such as md_4n and md_8n are alike if each number is that of its run's nodes or ranks.
bool have_like_names(Labelled first, Labelled second) {
  const auto take_part = [](std::string_view& name) {
    constexpr std::string_view digits = "0123456789";
    const std::size_t length = std::max(name.find_first_of(digits), name.find_first_not_of(digits));
    const std::string_view part = name.substr(0, length);
    name.remove_prefix(part.size());
    return part;
  };
  while (!first.value.empty() || !second.value.empty()) {
    const std::string_view one = take_part(first.value);
    const std::string_view other = take_part(second.value);
    if (one != other && !(is_count_of(first.row->run, one) && is_count_of(second.row->run, other)))
      return false;
  }
  return true;
}

/// The rows with one value of a label.
struct LabelGroup {
  Labelled first;
  std::map<std::string, std::vector<double>> seconds_by_run{};
};

bool differ_clearly(const LabelGroup& one, const LabelGroup& other) {
  std::vector<double> factors;
  for (const auto& [run, seconds] : one.seconds_by_run) {
    const auto shared = other.seconds_by_run.find(run);
    if (shared == other.seconds_by_run.end()) continue;
    const double ratio = median(seconds) / median(shared->second);
    factors.push_back(std::max(ratio, 1 / ratio));
  }
  // Repetitions often differ by a tenth, and a single one by much more.
  return !factors.empty() && median(factors) > (factors.size() > 1 ? 1.15 : 1.5);
}

void refuse_if_times_depend(const std::string& column, std::span<const Labelled> rows) {
  const bool counts_repetitions = quantity_headed(column) == Quantity::repetition;
  std::map<std::string_view, LabelGroup> groups;
  for (const Labelled& each : rows) {
    if (counts_repetitions && each.value.find_first_of("0123456789") != std::string_view::npos)
      continue;
    LabelGroup& group = groups.try_emplace(each.value, LabelGroup{each}).first->second;
    group.seconds_by_run[describe(each.row->run)].push_back(*each.row->seconds);
  }
  // A value that only one run has, such as a date or a result, says nothing.
  std::erase_if(groups, [](const auto& group) { return group.second.seconds_by_run.size() < 2; });
  // This bounds the work for a column with very many values.
  constexpr std::ptrdiff_t most_compared = 30;
  const auto last = std::ranges::next(groups.begin(), most_compared, groups.end());
  for (auto one = groups.begin(); one != last; ++one) {
    for (auto other = std::next(one); other != groups.end(); ++other) {
      if (!differ_clearly(other->second, one->second)) continue;
      refuse_pair(column, one->second.first, other->second.first,
                  "and their times on the same nodes clearly differ");
    }
  }
}

}  // namespace

void refuse_mixed_kinds(std::span<const RunTable> tables) {
  const auto wording = [](const RunTable& table) {
    return table.time_unit.empty() ? "whole runs" : "each " + table.time_unit;
  };
  const RunTable* first = nullptr;
  const RunTable* first_log = nullptr;
  for (const RunTable& table : tables) {
    if (table.rows.empty()) continue;
    if (first == nullptr) first = &table;
    require(table.time_unit == first->time_unit,
            "{} has the times of {}, and {} those of {}; give files of one kind", first->file_name,
            wording(*first), table.file_name, wording(table));
    if (table.program.empty()) continue;
    if (first_log == nullptr) first_log = &table;
    require(table.program == first_log->program,
            "{} is a log of {}, and {} one of {}; give the logs of one program",
            first_log->file_name, first_log->program, table.file_name, table.program);
  }
}

void refuse_mixed_labels(std::span<const RunTable> tables) {
  std::map<std::string, std::vector<Labelled>> rows_by_column;
  for (const RunTable& table : tables) {
    for (const Row& row : table.rows) {
      if (!row.seconds || row.origin != Origin::measured) continue;
      for (std::size_t i = 0; i < row.labels.size(); ++i)
        rows_by_column[table.label_columns[i]].push_back({&table, &row, row.labels[i]});
    }
  }
  for (const auto& [column, rows] : rows_by_column) {
    const bool is_job_name = quantity_headed(column) == Quantity::job_name;
    const Labelled* first = nullptr;
    for (const Labelled& each : rows) {
      // Every label of a log says something of its input.
      if (each.value.empty() || (!is_job_name && each.table->program.empty())) continue;
      if (first == nullptr) first = &each;
      const bool is_setting = !is_job_name && to_number(each.value);
      if (is_setting ? each.value != first->value : !have_like_names(*first, each))
        refuse_pair(column, *first, each, "so these seem to be different problems");
    }
    refuse_if_times_depend(column, rows);
  }
}

}  // namespace orrery::scenarios
