#pragma once

#include <string>
#include <vector>

#include "platforms/platform.hpp"
#include "scenarios/table/run_table.hpp"

// The platform settings that rows of a run table give in columns such as `bandwidth`.

namespace orrery::questions {

inline constexpr std::size_t max_alternatives = 100;

/// The rows of a table that share their platform settings.
struct RowGroup {
  scenarios::RunTable table;
  /// Where each row stands in the whole table.
  std::vector<std::size_t> positions{};
};

/// In the order of their first rows. A table without such settings is one group.
std::vector<RowGroup> grouped_by_platform(scenarios::RunTable table);

/// The platform with the row's settings. An error names the row.
platforms::Platform platform_of(const scenarios::Row& row, const std::string& file_name,
                                platforms::Platform platform);

/// The one platform that all measured rows were measured on. Throws InputError if they differ.
platforms::Platform measured_platform(const std::vector<scenarios::RunTable>& tables,
                                      const platforms::Platform& platform);

}  // namespace orrery::questions
