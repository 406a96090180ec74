#include "calibrate/scale/timings.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include "model/timings_alone.hpp"
#include "scenarios/described/description.hpp"
#include "scenarios/described/in_use.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/headings.hpp"
#include "scenarios/table/scaling.hpp"
#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::calibrate {
namespace {

using namespace scenarios;
using Measured = std::vector<Observation>;

Described use_timings_file(const std::string& work, Kind kind) {
  const Described application = parse_application(
      fmt::format("format = {}\nname = \"timings\"\nkind = \"{}\"\nwork = \"{}\"\n\n[sizes]\n"
                  "size = 1.0\n",
                  application_format, name_of(kind), work),
      "the timings");
  use_applications({application});
  return application;
}

const Argument& size_argument(const Run& run) { return *run.workload->traits().arguments.front(); }
double size_of(const Run& run) { return run.arguments.number(size_argument(run)); }
double workers_of(const Observation& each) { return static_cast<double>(workers_in_use(each.run)); }

/// Refuses rows that differ in anything but their layout, steps and size. A label that some rows
/// leave empty counts for all.
void make_alike(std::vector<RunTable>& tables) {
  constexpr auto varying =
      name_list("nodes", "ranks_per_node", "workers_per_node", "grid", "steps", "size");
  std::map<std::string_view, std::string> shared;
  std::set<long> ranks;
  bool states_workers = false;
  for (RunTable& table : tables) {
    require(
        table.time_unit == tables.front().time_unit,
        "{} and {} do not time the same amount of work, such as a run or a ns; scale each apart",
        tables.front().file_name, table.file_name);
    for (Row& row : table.rows) {
      if (row.run.program.empty()) row.run.program = table.program;
      at_line(table.file_name, row.line, [&] {
        require(row.run.is_timings_alone(),
                "{} is a built-in workload; use orrery fit, or remove the column workload",
                name_of(row.run.workload));
        if (row.run.workload != implied_application())
          throw std::logic_error("the timings' application is no longer in use");
        require(row.platform_settings.empty(),
                "timings alone have no platform; remove the column of {}, and give the runs of "
                "one machine",
                row.platform_settings.empty() ? "" : row.platform_settings.front());
        for (const std::string_view column : run_columns()) {
          const std::string text = column_text(row.run, column);
          if (text.empty() || std::ranges::count(varying, column) > 0) continue;
          const std::string& first = shared.try_emplace(column, text).first->second;
          require(text == first,
                  "this row has {0}={1}, and earlier ones {0}={2}; scale each apart, or fill in an "
                  "empty cell",
                  column, text, first);
        }
      });
      ranks.insert(row.run.ranks_per_node);
      states_workers |= row.run.workers_per_node > 1;
    }
  }
  for (RunTable& table : tables) {
    for (Row& row : table.rows) {
      for (const char* label : {"machine", "program", "api"})
        set_column(row.run, label, shared[label]);
      // Otherwise all the ranks of a node would count as sharing one GPU.
      if (row.run.on_gpu() && !states_workers && ranks.size() > 1)
        row.run.workers_per_node = row.run.ranks_per_node;
    }
  }
}

/// An empty ranks_per_node reads as 1, and so does a rank with threads. Beside rows with more
/// ranks, that would pass for a run on one worker a node, unless its time shows that it used whole
/// nodes.
void refuse_unstated_workers(const std::vector<RunTable>& tables) {
  const auto on_a_node = [](const Row& row) {
    return std::max(row.run.ranks_per_node, row.run.workers_per_node);
  };
  std::map<long, const Row*> fuller;
  for (const RunTable& table : tables) {
    for (const Row& row : table.rows) {
      if (row.seconds && on_a_node(row) > 1) fuller.emplace(row.run.nodes, &row);
    }
  }
  for (const RunTable& table : tables) {
    for (const Row& row : table.rows) {
      if (fuller.empty() || !row.seconds || on_a_node(row) > 1 || fuller.contains(row.run.nodes))
        continue;
      const auto above = fuller.lower_bound(row.run.nodes);
      const Row& other = *(above == fuller.end() ? std::prev(above) : above)->second;
      const double efficiency =
          scaling_of(other.run, other.seconds.value(), row.run, *row.seconds).efficiency;
      if (efficiency * std::sqrt(on_a_node(other)) >= 1) continue;
      throw InputError(
          table.file_name, row.line,
          fmt::format("this row has one rank a node or does not say, but is as fast as "
                      "rows with {}; give its ranks_per_node, or its cores as "
                      "workers_per_node",
                      on_a_node(other)));
    }
  }
}

/// Beyond the nodes of a fuller run, fewer ranks a node that are much faster each had threads.
void refuse_unstated_threads(const Measured& all) {
  for (const Observation& each : all) {
    if (each.run.on_gpu() || each.run.workers_per_node > 1) continue;
    const auto is_fuller = [&](const Observation& other) {
      return other.run.ranks_per_node >= 2 * each.run.ranks_per_node &&
             other.run.nodes <= each.run.nodes && size_of(other.run) == size_of(each.run);
    };
    const Observation* fuller = nullptr;
    for (const Observation& other : all) {
      if (is_fuller(other) && (fuller == nullptr || other.run.nodes > fuller->run.nodes))
        fuller = &other;
    }
    if (fuller == nullptr || fuller->run.nodes == each.run.nodes) continue;
    const double gain =
        scaling_of(each.run, each.median_seconds(), fuller->run, fuller->median_seconds())
            .efficiency;
    require(gain * gain * static_cast<double>(each.run.ranks_per_node) <=
                static_cast<double>(fuller->run.ranks_per_node),
            "the run on {} has {} ranks a node, but is as fast as if it had the {} of the run on "
            "{}; give each rank's threads in a column threads, or the cores as workers_per_node",
            counted(each.run.nodes, "node"), each.run.ranks_per_node, fuller->run.ranks_per_node,
            counted(fuller->run.nodes, "node"));
  }
}

/// A file without sizes or steps would count as having 1, beside the thousands of another.
void refuse_unstated_work(const std::vector<RunTable>& tables) {
  const auto require_of_all = [&](std::string_view column, auto is_stated) {
    const auto states = [&](const RunTable& table) {
      return std::ranges::any_of(table.rows, is_stated, &Row::run);
    };
    const auto stating = std::ranges::find_if(tables, states);
    if (stating == tables.end()) return;
    for (const RunTable& table : tables) {
      require(
          table.rows.empty() || states(table),
          "{} gives the {} and {} does not; add that column, or leave it out with --ignore-column",
          stating->file_name, column, table.file_name);
    }
  };
  require_of_all("size", [](const Run& run) { return size_of(run) != 1; });
  require_of_all("steps", [](const Run& run) { return run.steps > 1; });
}

/// A column such as "atoms per node" that stays the same shows weak scaling.
void refuse_weak_as_strong(const RunTable& table) {
  for (std::size_t i = 0; i < table.label_columns.size(); ++i) {
    if (quantity_headed(table.label_columns[i]) != Quantity::size_per_worker) continue;
    std::set<std::string> shares;
    std::set<long> nodes;
    for (const Row& row : table.rows) {
      shares.insert(row.labels[i]);
      nodes.insert(row.run.nodes);
    }
    require(shares.size() > 1 || nodes.size() < 2 || shares.contains(""),
            "{} has the same '{:.60}' on all node counts, which is weak scaling; give --weak",
            table.file_name, table.label_columns[i]);
  }
}

/// Groups runs whose key is within a factor of the group's least, by ascending key.
template <class Key>
std::vector<Measured> grouped_by(Measured all, double factor, Key key) {
  std::ranges::stable_sort(all, {}, key);
  std::vector<Measured> groups;
  for (Observation& each : all) {
    if (groups.empty() || key(each) > factor * key(groups.back().front())) groups.emplace_back();
    groups.back().push_back(std::move(each));
  }
  for (Measured& group : groups) {
    std::ranges::stable_sort(group, {}, [](const Observation& each) {
      return std::tuple(workers_in_use(each.run), each.run.nodes, each.run.steps);
    });
  }
  return groups;
}

/// Whether the size rises wherever the workers do, and nowhere else.
bool size_follows_workers(const Measured& series) {
  return std::ranges::adjacent_find(series, [](const Observation& a, const Observation& b) {
           return (workers_of(a) <=> workers_of(b)) != (size_of(a.run) <=> size_of(b.run));
         }) == series.end();
}

/// Looks for series in which a worker's share of the size, its square or its cube stays the same.
/// They must be fewer than the sizes, whose series `timings` has so far.
bool find_weak_series(const Measured& all, Timings& timings) {
  // Sides are whole numbers, so a share is rarely kept exactly.
  constexpr double like_share = 1.25;
  bool is_found = false;
  for (const double power : {1, 2, 3}) {
    std::vector<Measured> series = grouped_by(all, like_share, [&](const Observation& each) {
      return std::pow(size_of(each.run), power) / workers_of(each);
    });
    if (series.size() >= timings.series.size() ||
        !std::ranges::all_of(series, size_follows_workers))
      continue;
    timings.series = std::move(series);
    timings.size_power = power;
    is_found = true;
  }
  std::vector<Measured> whole = grouped_by(all, 1, [](const Observation&) { return 1; });
  if (!size_follows_workers(whole.front())) return is_found;
  timings.series = std::move(whole);
  return true;
}

/// How the least cost of a step grows from the smallest size to the largest. Overheads make small
/// problems dearer, so growth below proportion counts as proportion.
double power_of_sizes(const std::vector<Measured>& by_size, Growth growth) {
  const auto least_cost = [&](const Measured& series) {
    double least = INFINITY;
    for (const Observation& each : series) {
      least = std::min(least, each.median_seconds() / static_cast<double>(each.run.steps) *
                                  (growth == Growth::fixed ? workers_of(each) : 1));
    }
    return least;
  };
  const double power = std::log(least_cost(by_size.back()) / least_cost(by_size.front())) /
                       std::log(size_of(by_size.back()[0].run) / size_of(by_size.front()[0].run));
  constexpr double nearly_whole = 0.25;
  const double kept = std::clamp(power, 1.0, 4.0);
  return std::abs(std::remainder(kept, 1)) < nearly_whole ? std::round(kept)
                                                          : std::round(10 * kept) / 10;
}

std::string work_formula(const Timings& timings, const Measured& all) {
  std::string work = timings.size_power == 1 ? "size" : fmt::format("size^{}", timings.size_power);
  if (timings.growth != Growth::each_node) return work;
  // A node that is partly filled has only its part.
  const bool is_even = std::ranges::all_of(all, [&](const Observation& each) {
    return each.run.ranks() == each.run.nodes * all.front().run.ranks_per_node;
  });
  return work + (is_even ? " * nodes" : " * ranks");
}

}  // namespace

Described use_bare_timings() { return use_timings_file("size", Kind::other); }

Run Timings::on_nodes(const std::vector<Observation>& measured, long nodes) const {
  const Run& last = measured.back().run;
  Run run = last.on_nodes(nodes);
  if (growth != Growth::with_size || nodes == last.nodes) return run;
  const auto same = std::ranges::find_if(measured, [&](const Observation& each) {
    return workers_in_use(each.run) == workers_in_use(run);
  });
  if (same == measured.end()) return model::grown_with_nodes(last, size_argument(last), nodes);
  run.arguments.set(size_argument(run), size_of(same->run));
  return run;
}

Timings timings_of(std::vector<RunTable> tables, const platforms::Platform& platform, bool is_weak,
                   Kind kind) {
  make_alike(tables);
  refuse_unstated_workers(tables);
  refuse_unstated_work(tables);
  const Measured all = observations_of(tables, platform);
  if (!is_weak) refuse_unstated_threads(all);
  const auto [fewest, most] =
      std::ranges::minmax(all, {}, [](const Observation& each) { return each.run.nodes; });
  require(fewest.run.nodes < most.run.nodes,
          "all the timings are on {}, so they do not show how the program scales; time it on "
          "another node count too, such as {}, and give both",
          counted(most.run.nodes, "node"), 2 * most.run.nodes);

  Timings timings{
      .application = nullptr,
      .growth = is_weak ? Growth::each_node : Growth::fixed,
      .time_unit = tables.front().time_unit,
      .series = grouped_by(all, 1, [](const Observation& each) { return size_of(each.run); })};
  timings.has_several_sizes = timings.series.size() > 1;
  if (is_piece_of_problem(timings.time_unit)) {
    require(!is_weak && !timings.has_several_sizes,
            "a rate of {} already allows for the problem's size; {}", timings.time_unit,
            is_weak ? "leave --weak out"
                    : "choose one size with --only, or leave the sizes out with --ignore-column if "
                      "they grow with the nodes");
  } else if (!is_weak && !timings.has_several_sizes) {
    std::ranges::for_each(tables, refuse_weak_as_strong);
  }
  const bool are_all_strong =
      !is_weak && std::ranges::all_of(timings.series, [](const Measured& each) {
        return workers_of(each.front()) < workers_of(each.back());
      });
  if (timings.has_several_sizes && !are_all_strong && find_weak_series(all, timings)) {
    timings.growth = Growth::with_size;
  } else if (timings.has_several_sizes) {
    timings.size_power = power_of_sizes(timings.series, timings.growth);
  }
  timings.application = use_timings_file(work_formula(timings, all), kind);
  for (Measured& series : timings.series) {
    for (Observation& each : series) {
      const double size = size_of(each.run);
      each.run.arguments.reset(size_argument(each.run));
      each.run.workload = timings.application.get();
      each.run.arguments.set(size_argument(each.run), size);
    }
  }
  return timings;
}

}  // namespace orrery::calibrate
