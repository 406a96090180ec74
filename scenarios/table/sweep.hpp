#pragma once

#include <string>
#include <vector>

#include "scenarios/table/run_table.hpp"

namespace orrery::scenarios {

inline constexpr std::size_t max_sweep_points = 10'000;

struct Axis {
  /// A column, or a size that grows with the job, such as bodies_per_node.
  std::string key;
  std::vector<std::string> values;
  /// Where it was written: FILE:LINE, or the option.
  std::string place;
};

/// Every combination of its axes' values; the last axis varies fastest.
struct Sweep {
  std::vector<Axis> axes;
  std::size_t line = 0;
  /// Those of the row that the sweep is made from, if any.
  std::vector<std::string> platform_settings{};
};

/// Column names and the keys for weak scaling.
std::span<const std::string_view> sweep_keys();

/// The bare name of the column that a key sets: the same for bodies and bodies_per_node.
std::string target_of_key(std::string_view typed_key);

/// Throws InputError if two of the user's KEY=VALUE settings set the same thing.
void refuse_repeated(const std::vector<std::string>& settings);

/// The values of KEY=A,B,C. Throws InputError for what looks like thousands marks in a number.
std::vector<std::string> listed_values(const std::string& setting, bool is_numeric);

/// Replaces the axis that sets the same column, or else adds this one.
void set_axis(Sweep& sweep, Axis axis);

/// The table of all points, with cells. Each of `settings` (KEY=VALUE, or KEY=A,B,C) replaces an
/// axis. If they change a point's runtime or device, options that no longer apply are dropped.
RunTable expanded(std::vector<Sweep> sweeps, const std::vector<std::string>& settings,
                  const std::string& file_name, const SharedValues& shared = {});

/// The same for the rows of a table that was read with its cells.
RunTable with_settings(RunTable table, const std::vector<std::string>& settings,
                       const SharedValues& shared = {});

}  // namespace orrery::scenarios
