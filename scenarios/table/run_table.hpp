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
#include "scenarios/table/records.hpp"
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
  /// A rank's mean time in each of the application's phases, or in each of a log's, by name.
  std::map<std::string, double> phase_seconds{};
  /// KEY=VALUE for each filled column that is a setting of the platform.
  std::vector<std::string> platform_settings{};
  std::size_t line = 0;
  /// The cells as typed, one for each of the table's columns. Filled only with Cells::keep.
  std::vector<std::string> cells{};
  /// A timing's cell in each of the table's label_columns.
  std::vector<std::string> labels{};
};

struct RunTable {
  std::string file_name;
  /// Known columns as Orrery spells them, others as typed. Empty for one that stood in for another.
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
  /// Whether the times came from a log, or from another column than `seconds`.
  bool is_foreign = false;
  /// In timings, the columns that are no part of a run but may tell problems apart.
  std::vector<std::string> label_columns{};

  /// Whether the column holds part of an earlier prediction.
  bool is_answer(std::string_view column) const;
};

enum class Cells : std::uint8_t { drop, keep };

/// What the user says of files of timings.
struct TimingOptions {
  std::optional<long> ranks_per_node{};
  /// COLUMN=VALUE, which a row must have to be read.
  std::vector<std::string> only{};
  std::vector<std::string> ignored_columns{};
};

/// What a table means beyond its own text.
struct TableContext {
  std::span<const std::string_view> platform_keys{};
  SharedValues shared{};
  /// Set for a table of timings, whose columns may have the names that people give them.
  const TimingOptions* timings = nullptr;
};

/// Every run is completed. Both throw InputError with file, line, cause and remedy.
RunTable read_run_table(const std::filesystem::path& path, Cells cells = Cells::drop,
                        const TableContext& context = {});
RunTable parse_run_table(std::string_view text, const std::string& file_name,
                         Cells cells = Cells::drop, const TableContext& context = {});

/// The same for cells that come from elsewhere, into a table that has only its file's name.
void read_rows(RunTable& table, const Records& records, Cells cells, const TableContext& context);

/// Whether parse_run_table finds a header.
bool has_header(std::string_view text, const TableContext& context);

/// Whether the text has a header with Orrery's own names.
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
