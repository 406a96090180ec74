#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/table/columns.hpp"
#include "scenarios/table/shared_values.hpp"
#include "support/outputs.hpp"

namespace orrery::scenarios {

inline constexpr long run_table_format = 1;
inline constexpr std::size_t max_table_bytes = std::size_t{512} << 20;
inline constexpr std::size_t max_table_rows = 2'000'000;

/// A measurement with a larger lost_cpu_share was disturbed by other jobs.
inline constexpr double tolerated_lost_cpu_share = 0.1;

/// The parts of a prediction other than its median.
struct Answered {
  std::optional<double> low_seconds{};
  std::optional<double> high_seconds{};
  std::string basis{};
  /// Empty unless several platforms were asked about.
  std::string alternative{};
};

struct Row {
  Run run;
  Origin origin = Origin::measured;
  bool disturbed = false;
  std::optional<double> seconds{};
  std::optional<double> predicted_seconds{};
  std::optional<double> gpu_joules{};
  /// Set only in a row that `predict` answered.
  std::shared_ptr<const Answered> answered{};
  /// A rank's mean time in each of the application's phases, by name.
  std::map<std::string, double> phase_seconds{};
  /// KEY=VALUE for each filled column that is a setting of the platform.
  std::vector<std::string> platform_settings{};
  std::size_t line = 0;
  /// The cells as typed, one for each of the table's columns. Filled only with Cells::keep.
  std::vector<std::string> cells{};
};

struct RunTable {
  std::string file_name;
  /// Known columns as Orrery spells them, others as typed.
  std::vector<std::string> columns{};
  std::vector<Row> rows{};
  std::vector<std::string> warnings{};
  char separator = ',';
  std::size_t header_line = 1;
  bool decimal_comma = false;
  /// What a row's seconds are for, such as "ns" where the table gave ns/day. Empty for a whole run.
  std::string time_unit{};
  /// The program whose log this was, such as "GROMACS". Empty for a table.
  std::string program{};

  /// Whether the column holds part of an earlier prediction.
  bool is_answer(std::string_view column) const;
};

enum class Cells : std::uint8_t { drop, keep };

/// What a table means beyond its own text.
struct TableContext {
  std::span<const std::string_view> platform_keys{};
  SharedValues shared{};
};

/// Every run is completed. Both throw InputError with file, line, cause and remedy.
RunTable read_run_table(const std::filesystem::path& path, Cells cells = Cells::drop,
                        const TableContext& context = {});
RunTable parse_run_table(std::string_view text, const std::string& file_name,
                         Cells cells = Cells::drop, const TableContext& context = {});

/// Whether the text has the header of a run table.
bool is_run_table(std::string_view text);

struct Measurement {
  Run run;
  double seconds = 0;
  /// Keyed by the names in note_columns(), and by those of the phases' columns.
  std::map<std::string, std::string> notes{};
};

/// A table that `append_measurements` adds to.
inline const FileKind growing_table{.noun = "a run table", .is_extensible = is_run_table};

/// The rows that such a table has so far: none, if the file is missing or of another kind.
RunTable read_growing_table(const std::filesystem::path& path, Cells cells = Cells::drop);

/// Empties a file of another kind, so that a table can take its place.
void clear_unless_table(const std::filesystem::path& path);

/// Adds rows to a table, creating it if need be, and keeping its own columns, order and separator.
/// The file is locked and replaced atomically, so jobs can share it and a kill truncates no row.
void append_measurements(const std::filesystem::path& path,
                         std::span<const Measurement> measurements);

}  // namespace orrery::scenarios
