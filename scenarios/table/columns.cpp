#include "scenarios/table/columns.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/names.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

/// The runs that a column means something for.
struct Scope {
  std::string_view wording;
  bool (*includes)(const Run&);
};

bool is_message_probe(const Run& run) {
  return run.workload == Workload::pingpong || run.workload == Workload::stream ||
         run.workload == Workload::flows;
}

bool exchanges_by_mpi(const Run& run) {
  return is_message_probe(run) || (!run.is_probe() && run.runtime == Runtime::mpi);
}

constexpr Scope always{"", [](const Run&) { return true; }};
constexpr Scope whole_runs{"workloads nbody and taskgraph",
                           [](const Run& run) { return !run.is_probe(); }};
constexpr Scope nbody{"workload nbody",
                      [](const Run& run) { return run.workload == Workload::nbody; }};
constexpr Scope force_probe{"workload force_kernel",
                            [](const Run& run) { return run.workload == Workload::force_kernel; }};
constexpr Scope with_bodies{"workloads nbody and force_kernel", [](const Run& run) {
                              return nbody.includes(run) || force_probe.includes(run);
                            }};
constexpr Scope graphs{"workload taskgraph",
                       [](const Run& run) { return run.workload == Workload::taskgraph; }};
constexpr Scope copies{"workload copy",
                       [](const Run& run) { return run.workload == Workload::copy; }};
constexpr Scope with_bytes{"workloads pingpong, stream, flows and copy", [](const Run& run) {
                             return is_message_probe(run) || copies.includes(run);
                           }};
constexpr Scope mpi{"messages under runtime mpi", exchanges_by_mpi};
constexpr Scope mpi_gpu{"messages under runtime mpi with device gpu",
                        [](const Run& run) { return exchanges_by_mpi(run) && run.on_gpu(); }};
constexpr Scope mpi_gpu_nbody{
    "workload nbody under runtime mpi with device gpu",
    [](const Run& run) { return mpi_gpu.includes(run) && nbody.includes(run); }};
constexpr Scope mpi_gpu_runs{"whole runs under runtime mpi with device gpu", [](const Run& run) {
                               return mpi_gpu.includes(run) && !run.is_probe();
                             }};
constexpr Scope starpu{"runtime starpu",
                       [](const Run& run) { return run.runtime == Runtime::starpu; }};
constexpr Scope mpp{"runtime mpp", [](const Run& run) { return run.runtime == Runtime::mpp; }};

struct Column {
  std::string_view name;
  Scope scope;
  bool numeric;
  std::function<void(Run&, std::string_view)> set;
  std::function<std::string(const Run&)> text;
  std::function<bool(const Run&)> is_default;
};

const Run& defaults() {
  static const Run run;
  return run;
}

template <class Value, class Parse, class Print>
Column column(std::string_view name, Value Run::* field, Scope scope, Parse parse, Print print) {
  return {name,
          scope,
          std::is_arithmetic_v<Value>,
          [=](Run& run, std::string_view text) {
            run.*field = text.empty() ? defaults().*field : Value(parse(text));
          },
          [=](const Run& run) { return std::string(print(run.*field)); },
          [=](const Run& run) { return run.*field == defaults().*field; }};
}

Column label(std::string_view name, std::string Run::* field, Scope scope) {
  return column(name, field, scope, std::identity(), std::identity());
}

Column count(std::string_view name, long Run::* field, Scope scope, long lowest, long highest) {
  return column(
      name, field, scope,
      [=](std::string_view text) { return parse_count(name, text, lowest, highest); },
      [](long value) { return std::to_string(value); });
}

Column real(std::string_view name, double Run::* field, Scope scope, double highest) {
  const auto parse = [=](std::string_view text) {
    const double value = parse_real(name, text);
    if (value >= 0 && value <= highest) return value;
    throw InputError(fmt::format("{} is {}; give a number from 0 to {}", name, text, highest));
  };
  return column(name, field, scope, parse, [](double value) { return fmt::to_string(value); });
}

template <class Enum>
Column choice(std::string_view name, Enum Run::* field, Scope scope) {
  return column(
      name, field, scope, [=](std::string_view text) { return value_named<Enum>(name, text); },
      name_of<Enum>);
}

template <class Enum>
Column choice(std::string_view name, std::optional<Enum> Run::* field, Scope scope) {
  return column(
      name, field, scope, [=](std::string_view text) { return value_named<Enum>(name, text); },
      [](std::optional<Enum> value) { return value ? name_of(*value) : ""; });
}

Column scheduler() {
  static constexpr auto policies = name_list("eager", "prio", "random", "ws", "lws", "dm", "dmda",
                                             "dmdar", "dmdas", "dmdasd", "heteroprio");
  return column(
      "scheduler", &Run::scheduler, starpu,
      [](std::string_view text) { return policies[index_of_name("scheduler", text, policies)]; },
      std::identity());
}

const std::vector<Column>& columns() {
  constexpr long large = 1L << 40;
  static const std::vector<Column> all{
      label("machine", &Run::machine, always),
      label("program", &Run::program, always),
      choice("workload", &Run::workload, always),
      choice("runtime", &Run::runtime, always),
      choice("variant", &Run::variant, whole_runs),
      choice("device", &Run::device, always),
      choice("api", &Run::api, always),
      count("nodes", &Run::nodes, always, 1, 1 << 16),
      count("ranks_per_node", &Run::ranks_per_node, always, 1, 1 << 10),
      count("workers_per_node", &Run::workers_per_node, always, 1, 1 << 10),
      count("steps", &Run::steps, always, 1, 1L << 30),
      count("bodies", &Run::bodies, with_bodies, 1, 1L << 36),
      count("targets", &Run::targets, force_probe, 1, 1L << 36),
      choice("precision", &Run::precision, with_bodies),
      choice("forces", &Run::forces, with_bodies),
      choice("reduction", &Run::reduction, nbody),
      count("width", &Run::width, graphs, 1, 1L << 30),
      count("graphs", &Run::graphs, graphs, 1, 1 << 10),
      choice("pattern", &Run::pattern, graphs),
      count("radix", &Run::radix, graphs, 0, 1 << 20),
      count("period", &Run::period, graphs, 0, 1 << 20),
      real("fraction", &Run::fraction, graphs, 1),
      choice("kernel", &Run::kernel, graphs),
      count("iterations", &Run::iterations, graphs, 0, large),
      real("imbalance", &Run::imbalance, graphs, 2),
      count("output_bytes", &Run::output_bytes, graphs, 16, large),
      count("scratch_bytes", &Run::scratch_bytes, graphs, 0, large),
      count("samples", &Run::samples, graphs, 1, 1 << 20),
      count("bytes", &Run::bytes, with_bytes, 0, large),
      choice("direction", &Run::direction, copies),
      choice("mode", &Run::mode, mpi),
      choice("transfer", &Run::transfer, mpi_gpu),
      real("cpu_share", &Run::cpu_share, mpi_gpu_nbody, 1),
      scheduler(),
      choice("head", &Run::head, mpp),
      choice("mapping", &Run::mapping, whole_runs),
      choice("offload", &Run::offload, mpi_gpu_runs)};
  return all;
}

const Column& column_named(std::string_view name) {
  const auto found = std::ranges::find(columns(), name, &Column::name);
  if (found != columns().end()) return *found;
  return columns()[index_of_name("column", name, run_columns())];
}

}  // namespace

std::size_t index_of_name(std::string_view what, std::string_view typed,
                          std::span<const std::string_view> known) {
  auto found = std::ranges::find(known, typed);
  if (found != known.end()) return found - known.begin();
  found = std::ranges::find(known, bare_name(typed), bare_name);
  if (found != known.end()) return found - known.begin();
  throw InputError(fmt::format("unknown {} '{:.60}'; {}", what, typed, suggestion(typed, known)));
}

std::span<const std::string_view> run_columns() {
  static const auto all = [] {
    std::vector<std::string_view> list;
    for (const Column& entry : columns()) list.push_back(entry.name);
    return list;
  }();
  return all;
}

bool is_run_column(std::string_view name) {
  return std::ranges::find(run_columns(), name) != run_columns().end();
}

bool is_numeric_column(std::string_view name) {
  return is_run_column(name) && column_named(name).numeric;
}

void set_column(Run& run, std::string_view name, std::string_view text) {
  column_named(name).set(run, trimmed(text));
}

void set_column(Run& run, std::size_t column_index, std::string_view text) {
  columns()[column_index].set(run, trimmed(text));
}

bool applies(const Run& run, std::string_view name) {
  return column_named(name).scope.includes(run);
}

void refuse_stray_columns(const Run& run) {
  for (const Column& entry : columns()) {
    if (entry.scope.includes(run) || entry.is_default(run)) continue;
    throw InputError(fmt::format("{}={} applies only to {}; leave it empty for this run",
                                 entry.name, entry.text(run), entry.scope.wording));
  }
}

std::string column_text(const Run& run, std::string_view name) {
  const Column& entry = column_named(name);
  return entry.scope.includes(run) ? entry.text(run) : "";
}

std::vector<std::string> to_settings(const Run& run) {
  std::vector<std::string> settings;
  for (const Column& entry : columns()) {
    if (entry.name == "workload" || (entry.scope.includes(run) && !entry.is_default(run))) {
      settings.push_back(std::string(entry.name) + '=' + entry.text(run));
    }
  }
  return settings;
}

Run from_settings(std::span<const std::string> settings) {
  Run run;
  for (const std::string& setting : settings) {
    const auto [key, value] = split_setting(setting);
    set_column(run, key, value);
  }
  return completed(std::move(run));
}

std::string describe(const Run& run) { return fmt::to_string(fmt::join(to_settings(run), " ")); }

}  // namespace orrery::scenarios
