#include "scenarios/table/scenario.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/names.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/table/toml.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/installed.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr std::string_view scenario_example =
    R"(a scenario is UTF-8 TOML, with lines such as workload = "nbody" and nodes = [1, 2, 4])";

Axis axis_of(const Entry& entry, const std::string& file_name) {
  Axis axis{entry.key, {}, fmt::format("{}:{}", file_name, entry.line)};
  at_line(file_name, entry.line, [&] {
    const toml::array* list = entry.value->as_array();
    if (list == nullptr) return axis.values.push_back(text_of(*entry.value, entry.key));
    for (const toml::node& item : *list) axis.values.push_back(text_of(item, entry.key));
  });
  return axis;
}

std::vector<Sweep> sweeps_of(const Entry& blocks, const Sweep& common,
                             const std::string& file_name) {
  if (!blocks.value->is_array_of_tables()) {
    throw InputError(file_name, blocks.line, "a sweep block starts with [[sweep]]; write it so");
  }
  std::vector<Sweep> sweeps;
  for (const toml::node& block : *blocks.value->as_array()) {
    Sweep& sweep = sweeps.emplace_back(common);
    sweep.line = block.source().begin.line;
    for (const Entry& entry : entries_of(*block.as_table(), sweep_keys(), file_name)) {
      set_axis(sweep, axis_of(entry, file_name));
    }
    if (sweeps.size() > max_sweep_blocks) {
      throw InputError(
          file_name, sweep.line,
          fmt::format("more than the limit of {} blocks; use lists", max_sweep_blocks));
    }
  }
  return sweeps;
}

}  // namespace

Scenario parse_scenario(std::string_view text, const std::string& file_name,
                        const std::vector<std::string>& settings, const SharedValues& shared) {
  const toml::table document = parse_toml(text, file_name, scenario_example);
  const auto read_format = [&](const toml::node& format) {
    at_line(file_name, format.source().begin.line,
            [&] { check_format("scenario", text_of(format, "format"), scenario_format); });
  };
  // The format is checked first, since a newer one may have keys that are unknown here.
  if (const toml::node* format = document.get("format")) read_format(*format);
  std::vector<std::string_view> keys{"format", "title", "repetitions", "sweep", "application"};
  keys.insert(keys.end(), sweep_keys().begin(), sweep_keys().end());

  Scenario scenario;
  Sweep common{.axes = {}, .line = 1};
  std::optional<Entry> blocks;
  for (const Entry& entry : entries_of(document, keys, file_name)) {
    if (entry.key == "application") continue;
    if (entry.key == "sweep") {
      blocks = entry;
    } else if (entry.key == "format") {
      read_format(*entry.value);
    } else if (entry.key == "title" || entry.key == "repetitions") {
      at_line(file_name, entry.line, [&] {
        const std::string value = text_of(*entry.value, entry.key);
        if (entry.key == "title") scenario.title = value;
        if (entry.key != "title") scenario.repetitions = parse_count(entry.key, value, 1, 10'000);
      });
    } else {
      if (common.axes.empty()) common.line = entry.line;
      const std::size_t before = common.axes.size();
      set_axis(common, axis_of(entry, file_name));
      if (common.axes.size() > before) continue;
      throw InputError(file_name, entry.line, entry.key + " gives a size a second time; keep one");
    }
  }
  scenario.runs = expanded(blocks ? sweeps_of(*blocks, common, file_name) : std::vector{common},
                           settings, file_name, shared);
  return scenario;
}

std::optional<std::filesystem::path> application_file_of(const std::filesystem::path& scenario) {
  const std::filesystem::path file = file_or_shipped(scenario, Shipped::scenario);
  for (const auto& [key, value] :
       parse_toml(read_file(file, max_scenario_bytes), scenario.string(), scenario_example)) {
    if (bare_name(key.str()) != "application") continue;
    const auto named = file.parent_path() / value.value_or(std::string());
    if (std::error_code unread; value.is_string() && is_regular_file(named, unread)) return named;
    throw InputError(scenario.string(), key.source().begin.line,
                     R"(application names no file; give its path from the scenario's folder, such )"
                     R"(as application = "heat.toml")");
  }
  return std::nullopt;
}

Scenario read_scenario(const std::filesystem::path& path, const std::vector<std::string>& settings,
                       const SharedValues& shared) {
  return parse_scenario(read_file(file_or_shipped(path, Shipped::scenario), max_scenario_bytes),
                        path.string(), settings, shared);
}

}  // namespace orrery::scenarios
