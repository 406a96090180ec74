#include "questions/row_platforms.hpp"

#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "platforms/description.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::questions {

std::vector<RowGroup> grouped_by_platform(scenarios::RunTable table) {
  std::vector<scenarios::Row> rows = std::exchange(table.rows, {});
  std::vector<RowGroup> groups;
  std::map<std::vector<std::string>, std::size_t> indices;
  for (std::size_t position = 0; position < rows.size(); ++position) {
    const auto [index, is_new] = indices.emplace(rows[position].platform_settings, groups.size());
    if (is_new) groups.push_back({table});
    require(groups.size() <= max_alternatives,
            "the rows of {} set more platforms than the limit of {}; split it", table.file_name,
            max_alternatives);
    groups[index->second].table.rows.push_back(std::move(rows[position]));
    groups[index->second].positions.push_back(position);
  }
  return groups;
}

platforms::Platform platform_of(const scenarios::Row& row, const std::string& file_name,
                                platforms::Platform platform) {
  for (const std::string& setting : row.platform_settings) {
    const auto [key, value] = split_setting(setting);
    try {
      platform = platform.with(key, value);
    } catch (const InputError& error) {
      throw InputError(
          file_name, row.line,
          fmt::format("{}. If the column {} is your own, rename it", error.what(), key));
    }
  }
  return platform;
}

platforms::Platform measured_platform(const std::vector<scenarios::RunTable>& tables,
                                      const platforms::Platform& platform) {
  std::optional<platforms::Platform> first;
  std::set<std::vector<std::string>> seen;
  for (const scenarios::RunTable& table : tables) {
    for (const scenarios::Row& row : table.rows) {
      if (row.origin != scenarios::Origin::measured || !seen.insert(row.platform_settings).second)
        continue;
      const platforms::Platform own = platform_of(row, table.file_name, platform);
      if (!first) {
        first = own;
      } else if (const auto differing = platforms::differences(*first, own); !differing.empty()) {
        const auto& [property, earlier, here] = differing.front();
        throw InputError(
            table.file_name, row.line,
            fmt::format(
                "this row's platform has {} {} and that of earlier rows {}, but a model has "
                "one platform; fit the rows of each apart, or rename the column if it is "
                "your own",
                property, here, earlier));
      }
    }
  }
  return first.value_or(platform);
}

}  // namespace orrery::questions
