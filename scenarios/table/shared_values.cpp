#include "scenarios/table/shared_values.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/run_table.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/error.hpp"

namespace orrery::scenarios {
namespace {

/// The model's costs stand for `program` and `api`, and the other two describe a measurement.
constexpr auto never_taken = name_list("machine", "program", "api", "timed", "workload");

/// Where timings alone differ in these, the defaults would ask about one step on one rank a node.
constexpr auto taken_from_largest = name_list("steps", "ranks_per_node", "workers_per_node");

bool has_default(const Run& run, std::string_view column) {
  Run without = run;
  set_column(without, column, "");
  try {
    return completed(std::move(without)) == run;
  } catch (const InputError&) {
    return false;
  }
}

/// Whether the value would contradict what the question says.
bool conflicts(const Run& run, const std::string& column, const std::string& value) {
  if (column != "runtime" && column != "variant" && column != "grid") return false;
  Run changed = run;
  set_column(changed, column, value);
  if (column == "grid") return !changed.grid_fits_nodes();
  return changed.variant &&
         std::ranges::count(variants_of(changed.runtime, changed.workload), *changed.variant) == 0;
}

}  // namespace

SharedValues::SharedValues(std::span<const Run> fitted) {
  std::map<std::string_view, std::vector<const Run*>> by_workload;
  for (const Run& run : fitted) by_workload[name_of(run.workload)].push_back(&run);
  for (const auto& [name, runs] : by_workload) {
    Workload& workload = workloads_[std::string(name)];
    for (const Run* run : runs) workload.runtimes.insert(run->runtime);
    const Run& largest = *std::ranges::max(runs, {}, [](const Run* run) {
      return std::tuple(workers_in_use(*run), run->nodes, run->steps);
    });
    for (const std::string_view column : run_columns()) {
      if (largest.is_timings_alone() && std::ranges::count(taken_from_largest, column) > 0) {
        if (!has_default(largest, column))
          workload.values.emplace_back(column, column_text(largest, column));
        continue;
      }
      const auto has_it = [&](const Run* run) { return applies(*run, column); };
      const auto first = std::ranges::find_if(runs, has_it);
      if (first == runs.end() || std::ranges::count(never_taken, column) > 0) continue;
      const std::string value = column_text(**first, column);
      const auto agrees = [&](const Run* run) {
        return !has_it(run) || column_text(*run, column) == value;
      };
      if (std::ranges::all_of(runs, agrees) && !has_default(**first, column))
        workload.values.emplace_back(column, value);
    }
  }
}

const Application* SharedValues::workload() const {
  if (implied_application() != nullptr || workloads_.size() != 1) return implied_application();
  return application_named(workloads_.begin()->first);
}

std::vector<std::string> SharedValues::fill(
    Run& run, const std::function<bool(std::string_view)>& is_given) const {
  run.workload->lay_out(run, is_given, node);
  std::vector<std::string> taken;
  const auto known = workloads_.find(name_of(run.workload));
  if (known == workloads_.end()) return taken;
  for (const auto& [column, value] : known->second.values) {
    if (is_given(column) || !applies(run, column) || conflicts(run, column, value)) continue;
    // Each runtime lays out its ranks in its own way.
    if (column == "ranks_per_node" && !known->second.runtimes.contains(run.runtime)) continue;
    set_column(run, column, value);
    taken.push_back(fmt::format("{}={}", column, value));
  }
  return taken;
}

std::set<std::string> SharedValues::show_in(RunTable& table) const {
  std::set<std::string> taken;
  for (Row& row : table.rows) {
    const auto known = workloads_.find(name_of(row.run.workload));
    if (known == workloads_.end()) continue;
    for (const auto& [column, value] : known->second.values) {
      if (column_text(row.run, column) != value) continue;
      const std::size_t index = std::ranges::find(table.columns, column) - table.columns.begin();
      if (index == table.columns.size()) table.columns.push_back(column);
      row.cells.resize(table.columns.size());
      if (!row.cells[index].empty()) continue;
      row.cells[index] = value;
      taken.insert(fmt::format("{}={}", column, value));
    }
  }
  for (Row& row : table.rows) row.cells.resize(table.columns.size());
  return taken;
}

Run completed(Run run, const std::vector<std::string>& taken) {
  try {
    return completed(std::move(run));
  } catch (const InputError& error) {
    if (taken.empty()) throw;
    throw InputError(
        fmt::format("{} (taken from the fitted runs: {})", error.what(), fmt::join(taken, " ")));
  }
}

}  // namespace orrery::scenarios
