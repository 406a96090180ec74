#include "scenarios/table/sweep.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/derived.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

using Point = std::map<std::string, std::string>;

const std::vector<std::string>& weak_keys() {
  return derived_from_applications([] {
    std::vector<std::string> keys;
    for (const Argument* argument : all_arguments()) {
      if (!argument->grows) continue;
      for (const char* holder : {"node", "worker"}) {
        const std::string key = fmt::format("{}_per_{}", argument->name, holder);
        if (!is_run_column(key)) keys.push_back(key);
      }
    }
    return keys;
  });
}

/// The column that a key fills.
std::string column_of(const std::string& key) {
  return std::ranges::count(weak_keys(), key) > 0 ? key.substr(0, key.rfind("_per_")) : key;
}

void check_values(const Axis& axis) {
  try {
    if (axis.values.empty()) throw InputError(axis.key + " is an empty list; give it a value");
    // A size's valid values depend on the point's workload, so they are checked later.
    if (!is_run_column(column_of(axis.key)) || is_size_column(column_of(axis.key))) return;
    Run scratch;
    for (const std::string& value : axis.values) set_column(scratch, column_of(axis.key), value);
  } catch (const InputError& error) {
    throw InputError(axis.place + ": " + error.what());
  }
}

Axis axis_of(const std::string& setting) {
  const std::string key(
      sweep_keys()[index_of_name("key", split_setting(setting).first, sweep_keys())]);
  return {key, listed_values(setting, is_numeric_column(column_of(key))), "--set " + setting};
}

/// Drops the options that conflict with `moved`, the keys that the user's settings overrode.
void drop_options_left_behind(Run& run, Point& point, const std::set<std::string>& moved) {
  const auto drop = [&](const std::string& column, const std::string& instead = "") {
    if (moved.contains(column) || !point.contains(column)) return;
    set_column(run, column, instead);
    point[column] = instead;
  };
  if (moved.contains("nodes") || moved.contains("ranks_per_node")) {
    if (!run.grid_fits_nodes()) drop("grid");
  }
  if (!moved.contains("runtime") && !moved.contains("device")) return;
  const auto variants = variants_of(run.runtime, run.workload);
  if (run.variant && std::ranges::count(variants, *run.variant) == 0) {
    drop("variant", std::string(name_of(variants.front())));
    if (run.runtime != Runtime::mpi) drop("ranks_per_node", "1");
  }
  if (run.runtime == Runtime::mpp) drop("ranks_per_node", "1");
  for (const char* option :
       {"mode", "transfer", "cpu_share", "scheduler", "cpu_workers", "head", "offload"}) {
    if (!applies(run, option)) drop(option);
  }
}

Run run_of(Point& point, const std::set<std::string>& moved, const SharedValues& shared) {
  if (point["workload"].empty()) {
    if (shared.workload() == nullptr)
      throw InputError("workload is missing; add it, with a name such as nbody");
    point["workload"] = name_of(shared.workload());
  }
  Run run;
  set_column(run, "workload", point["workload"]);
  for (const auto& [key, value] : point) {
    if (is_run_column(key)) set_column(run, key, value);
  }
  const std::vector<std::string> taken = shared.fill(run, [&](std::string_view column) {
    return std::ranges::any_of(point, [&](const auto& given) {
      return column_of(given.first) == column && !given.second.empty();
    });
  });
  drop_options_left_behind(run, point, moved);
  for (const std::string& key : weak_keys()) {
    if (!point.contains(key)) continue;
    const long holders = key.ends_with("worker") ? workers_in_use(run) : run.nodes;
    const std::string& total = point[column_of(key)] =
        std::to_string(holders * parse_count(key, point[key], 1, 1L << 36));
    set_column(run, column_of(key), total);
  }
  return completed(std::move(run), taken);
}

std::size_t point_count(const Sweep& sweep) {
  std::size_t count = 1;
  for (const Axis& axis : sweep.axes) {
    count = std::min(count * axis.values.size(), max_sweep_points + 1);
  }
  return count;
}

Point point_at(const Sweep& sweep, std::size_t index) {
  Point point;
  for (auto axis = sweep.axes.rbegin(); axis != sweep.axes.rend(); ++axis) {
    point[axis->key] = axis->values[index % axis->values.size()];
    index /= axis->values.size();
  }
  return point;
}

}  // namespace

std::span<const std::string_view> sweep_keys() {
  return derived_from_applications([] {
    std::vector<std::string_view> keys(run_columns().begin(), run_columns().end());
    keys.insert(keys.end(), weak_keys().begin(), weak_keys().end());
    return keys;
  });
}

std::string target_of_key(std::string_view typed_key) {
  const auto weak = std::ranges::find(weak_keys(), bare_name(typed_key), bare_name);
  return bare_name(weak == weak_keys().end() ? std::string(typed_key) : column_of(*weak));
}

void refuse_repeated(const std::vector<std::string>& settings) {
  std::map<std::string, std::string_view> seen;
  for (const std::string& setting : settings) {
    const std::string key = split_setting(setting).first;
    // The id in ID.KEY is matched as it is typed.
    const std::size_t name_start = key.rfind('.') + 1;
    const auto [first, is_new] =
        seen.emplace(key.substr(0, name_start) + target_of_key(key.substr(name_start)), setting);
    require(is_new, "{} is set twice, by {} and {}; keep one, or give a list such as {}=A,B", key,
            first->second, setting, key);
  }
}

std::vector<std::string> listed_values(const std::string& setting, bool is_numeric) {
  std::vector<std::string> values = split(split_setting(setting).second, ',');
  for (const std::string& value : values) {
    require(!is_numeric || value.size() != 3 || !value.starts_with('0') || value[1] == '.',
            "in --set {}, commas separate the values of a sweep; leave out thousands marks",
            setting);
  }
  return values;
}

void set_axis(Sweep& sweep, Axis axis) {
  check_values(axis);
  const auto same = std::ranges::find(sweep.axes, column_of(axis.key),
                                      [](const Axis& other) { return column_of(other.key); });
  (same == sweep.axes.end() ? sweep.axes.emplace_back() : *same) = std::move(axis);
}

RunTable expanded(std::vector<Sweep> sweeps, const std::vector<std::string>& settings,
                  const std::string& file_name, const SharedValues& shared) {
  std::set<std::string> moved;
  for (const std::string& setting : settings) {
    const Axis axis = axis_of(setting);
    moved.insert(axis.key);
    for (Sweep& sweep : sweeps) set_axis(sweep, axis);
  }
  RunTable table{.file_name = file_name};
  std::size_t points = 0;
  for (const Sweep& sweep : sweeps) {
    if ((points += point_count(sweep)) > max_sweep_points) {
      throw InputError(file_name, sweep.line,
                       fmt::format("the sweep has more than the limit of {} points; shorten a list",
                                   max_sweep_points));
    }
    for (const Axis& axis : sweep.axes) {
      const std::string column = column_of(axis.key);
      if (std::ranges::count(table.columns, column) == 0) table.columns.push_back(column);
    }
  }
  for (const Sweep& sweep : sweeps) {
    for (std::size_t index = 0; index < point_count(sweep); ++index) {
      Point point = point_at(sweep, index);
      Row& row = table.rows.emplace_back();
      row.line = sweep.line;
      row.platform_settings = sweep.platform_settings;
      at_line(file_name, sweep.line, [&] { row.run = run_of(point, moved, shared); });
      for (const std::string& column : table.columns) row.cells.push_back(point[column]);
    }
  }
  return table;
}

RunTable with_settings(RunTable table, const std::vector<std::string>& settings,
                       const SharedValues& shared) {
  if (settings.empty()) return table;
  std::vector<Sweep> sweeps;
  for (const Row& row : table.rows) {
    Sweep& sweep = sweeps.emplace_back(Sweep{{}, row.line, row.platform_settings});
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      // Measurements belong to the unchanged run, so they are dropped.
      const std::string& column = table.columns[i];
      if (column == "seconds" || column == "gpu_joules" ||
          (row.run.is_described() && column.starts_with(phase_prefix)))
        continue;
      sweep.axes.push_back({column, {row.cells[i]}, ""});
    }
    if (sweeps.size() > max_sweep_points) break;
  }
  RunTable changed = expanded(std::move(sweeps), settings, table.file_name, shared);
  changed.warnings = std::move(table.warnings);
  return changed;
}

}  // namespace orrery::scenarios
