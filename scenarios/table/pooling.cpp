#include "scenarios/table/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/headings.hpp"
#include "scenarios/table/scaling.hpp"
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
  const Row* smallest = first.row;
  const Row* largest = first.row;

  void add(const Row& row) {
    seconds_by_run[describe(row.run)].push_back(row.seconds.value());
    if (workers_in_use(row.run) < workers_in_use(smallest->run)) smallest = &row;
    if (workers_in_use(row.run) > workers_in_use(largest->run)) largest = &row;
  }

  bool has_several_runs() const { return seconds_by_run.size() > 1; }
};

/// Repetitions often differ by a tenth, and a single one by much more.
constexpr double usual_factor = 1.15;
constexpr double rare_factor = 1.5;
/// This bounds the work for very many groups.
constexpr std::size_t most_compared_groups = 30;

/// How far apart the times are, for each run that both have.
std::vector<double> factors_between(const LabelGroup& one, const LabelGroup& other) {
  std::vector<double> factors;
  for (const auto& [run, seconds] : one.seconds_by_run) {
    const auto shared = other.seconds_by_run.find(run);
    if (shared == other.seconds_by_run.end()) continue;
    const double ratio = median(seconds) / median(shared->second);
    factors.push_back(std::max(ratio, 1 / ratio));
  }
  return factors;
}

/// Whether one series goes on from the other with a far longer time, or a far too short one.
bool jumps_between(const LabelGroup& lower, const LabelGroup& upper) {
  const Row& from = *lower.largest;
  const Row& to = *upper.smallest;
  if (!lower.has_several_runs() || !upper.has_several_runs() ||
      workers_in_use(from.run) >= workers_in_use(to.run) ||
      series_of(from.run, true) != series_of(to.run, true))
    return false;
  const Scaling scaling = scaling_of(to.run, to.seconds.value(), from.run, from.seconds.value());
  return scaling.speedup * rare_factor < 1 || scaling.efficiency > rare_factor;
}

/// What shows that two values of a column are different problems. Empty if nothing does.
std::string_view sign_of_difference(const LabelGroup& one, const LabelGroup& other,
                                    bool names_problem) {
  if (const std::vector<double> factors = factors_between(one, other); !factors.empty()) {
    return median(factors) > (factors.size() > 1 ? usual_factor : rare_factor)
               ? "and their times on the same nodes clearly differ"
               : "";
  }
  // Sizes that the runs state already tell their problems apart.
  const Run& run = one.first.row->run;
  const Run& other_run = other.first.row->run;
  if (names_problem && run.arguments == other_run.arguments && run.steps == other_run.steps &&
      !have_like_names(one.first, other.first))
    return "so these seem to be different problems";
  return jumps_between(one, other) || jumps_between(other, one)
             ? "and the times jump from the one to the other"
             : "";
}

void refuse_if_times_depend(const std::string& column, std::span<const Labelled> rows) {
  const Quantity quantity = quantity_headed(column);
  const bool counts_repetitions = quantity == Quantity::repetition;
  const bool names_problem = quantity == Quantity::problem;
  std::map<std::string_view, LabelGroup> groups;
  for (const Labelled& each : rows) {
    if (counts_repetitions && each.value.find_first_of("0123456789") != std::string_view::npos)
      continue;
    groups.try_emplace(each.value, LabelGroup{each}).first->second.add(*each.row);
  }
  // Where most values belong to one run each, they are dates or results, which say nothing.
  const auto is_lone = [](const auto& group) { return !group.second.has_several_runs(); };
  const bool has_few_values = 2 * groups.size() <= rows.size() + 1;
  if (!names_problem && quantity != Quantity::threads_per_rank &&
      (!has_few_values || std::ranges::all_of(groups, is_lone)))
    std::erase_if(groups, is_lone);
  const auto last = std::ranges::next(groups.begin(), most_compared_groups, groups.end());
  for (auto one = groups.begin(); one != last; ++one) {
    for (auto other = std::next(one); other != groups.end(); ++other) {
      const std::string_view sign = sign_of_difference(one->second, other->second, names_problem);
      if (!sign.empty()) refuse_pair(column, one->second.first, other->second.first, sign);
    }
  }
}

/// People keep each problem in a file of its own, or under a title of its own.
void refuse_unlike_blocks(std::span<const RunTable> tables) {
  std::vector<LabelGroup> blocks;
  for (const RunTable& table : tables) {
    const Row* previous = nullptr;
    for (const Row& row : table.rows) {
      if (!row.seconds || row.origin != Origin::measured) continue;
      if (previous == nullptr || row.line > previous->line + 1)
        blocks.push_back({{&table, &row, ""}});
      blocks.back().add(row);
      previous = &row;
    }
  }
  std::erase_if(blocks, std::not_fn(&LabelGroup::has_several_runs));
  for (std::size_t i = 0; i < std::min(blocks.size(), most_compared_groups); ++i) {
    for (const LabelGroup& later : std::span(blocks).subspan(i + 1)) {
      const std::vector<double> factors = factors_between(blocks[i], later);
      if (factors.size() < 2 || std::ranges::min(factors) <= rare_factor) continue;
      throw InputError(
          later.first.table->file_name, later.first.row->line,
          fmt::format("the times from here on are {:.3g} times apart from those at {}:{}, on the "
                      "same nodes; give each problem alone or with its size, or put the rows "
                      "together if they are runs of one problem",
                      median(factors), blocks[i].first.table->file_name,
                      blocks[i].first.row->line));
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
  refuse_unlike_blocks(tables);
}

}  // namespace orrery::scenarios
