#include "cli/alternatives.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "questions/row_platforms.hpp"
#include "scenarios/names.hpp"
#include "scenarios/table/columns.hpp"
#include "scenarios/table/sweep.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::cli {
namespace {

using platforms::Platform;
using questions::max_alternatives;
using scenarios::sweep_keys;

/// The key as the platform spells it. Empty for a key of the runs, which includes `nodes`.
std::optional<std::string> platform_key(const std::string& typed) {
  // ID.key is for one part of the platform.
  if (typed.find('.') != std::string::npos) return typed;
  std::vector<std::string_view> keys(sweep_keys().begin(), sweep_keys().end());
  keys.insert(keys.end(), Platform::keys().begin(), Platform::keys().end());
  const std::size_t index = scenarios::index_of_name("key", typed, keys);
  if (index < sweep_keys().size()) return std::nullopt;
  return std::string(keys[index]);
}

void require_few(std::size_t count) {
  require(
      count <= max_alternatives,
      "the platforms and lists make {} alternatives or more, past the limit of {}; shorten a list",
      count, max_alternatives);
}

}  // namespace

std::vector<Alternative> alternatives_of(const std::vector<std::string>& platform_files,
                                         const std::vector<std::string>& settings) {
  scenarios::refuse_repeated(settings);
  require_few(platform_files.size());
  std::vector<Alternative> all(std::max<std::size_t>(platform_files.size(), 1));
  for (std::size_t i = 0; i < platform_files.size(); ++i)
    all[i] = {platform_files.size() > 1 ? platform_files[i] : "", platform_files[i]};
  for (const std::string& setting : settings) {
    const std::optional<std::string> key = platform_key(split_setting(setting).first);
    if (!key) {
      for (Alternative& each : all) each.run_settings.push_back(setting);
      continue;
    }
    const std::vector<std::string> values = scenarios::listed_values(setting, true);
    require_few(all.size() * values.size());
    std::vector<Alternative> more;
    for (const Alternative& known : all) {
      for (const std::string& value : values) {
        Alternative& each = more.emplace_back(known);
        each.platform_settings.push_back(fmt::format("{}={}", *key, trimmed(value)));
        if (values.size() > 1)
          each.name += (each.name.empty() ? "" : " ") + each.platform_settings.back();
      }
    }
    all = std::move(more);
  }
  if (Alternative& only = all.front(); all.size() == 1) {
    only.name = only.platform_file.empty() ? "the model's platform" : only.platform_file;
    for (const std::string& setting : only.platform_settings) only.name += ' ' + setting;
  }
  return all;
}

std::vector<Alternative> split_by_runs(const Alternative& alternative) {
  const std::vector<std::string>& settings = alternative.run_settings;
  std::optional<std::size_t> chosen;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const auto [key, values] = split_setting(settings[i]);
    if (values.find(',') != std::string::npos && (!chosen || bare_name(key) != "nodes")) chosen = i;
  }
  if (!chosen) return {alternative};
  const std::string key = split_setting(settings[*chosen]).first;
  const std::vector<std::string> values = scenarios::listed_values(settings[*chosen], true);
  require_few(values.size());
  std::vector<Alternative> all;
  for (const std::string& value : values) {
    Alternative& each = all.emplace_back(alternative);
    each.name = each.run_settings[*chosen] = fmt::format("{}={}", key, trimmed(value));
  }
  return all;
}

}  // namespace orrery::cli
