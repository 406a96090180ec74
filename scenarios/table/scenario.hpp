#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/table/sweep.hpp"

namespace orrery::scenarios {

inline constexpr long scenario_format = 1;
inline constexpr std::size_t max_scenario_bytes = std::size_t{256} << 10;
inline constexpr std::size_t max_sweep_blocks = 100;

/// A TOML file whose keys are columns of the run table and whose lists are sweep axes.
struct Scenario {
  std::string title;
  /// How often `measure` repeats each run, unless told otherwise.
  long repetitions = 3;
  /// One row for each point, with Row::cells filled. The last axis in the file varies fastest.
  RunTable runs;
};

/// The file that the scenario's `application` key names. Put it in use before reading the scenario.
std::optional<std::filesystem::path> application_file_of(const std::filesystem::path& scenario);

/// Each of `settings` (KEY=VALUE, or KEY=A,B,C for an axis) replaces what the file says.
Scenario read_scenario(const std::filesystem::path& path,
                       const std::vector<std::string>& settings = {},
                       const SharedValues& shared = {});
Scenario parse_scenario(std::string_view text, const std::string& file_name,
                        const std::vector<std::string>& settings = {},
                        const SharedValues& shared = {});

}  // namespace orrery::scenarios
