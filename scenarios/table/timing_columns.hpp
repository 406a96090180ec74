#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/table/run_table.hpp"
#include "scenarios/table/slurm_jobs.hpp"
#include "scenarios/table/time_column.hpp"

namespace orrery::scenarios {

/// Reads the columns that people have in place of Orrery's own, such as "Wall time" or "Tasks".
/// A column of Orrery's wins wherever the table has one.
class TimingColumns {
 public:
  /// The table has its columns but no rows yet. `is_own` marks those that Orrery knows. Throws
  /// InputError if the table has no time.
  TimingColumns(RunTable& table, const std::vector<bool>& is_own, const Records& records,
                const TimingOptions& options);

  /// Whether the column is read here, and so by nothing else.
  bool takes(std::size_t index) const;

  /// False for a job step, a row that was not asked for, and a failed job, of which it warns.
  bool keeps(std::size_t line, Fields fields);

  /// Completes a run that has the values of Orrery's own columns, and returns the time if it is
  /// read here.
  std::optional<double> fill(Run& run, Fields fields);

 private:
  std::size_t own(std::string_view column) const;
  bool has_own(std::string_view column) const { return own(column) < names_.size(); }
  std::size_t column_of(Quantity quantity) const;
  bool varies(std::size_t column) const;
  bool is_of_described_runs() const;
  void choose_time(const std::vector<bool>& is_own);
  void choose_quantities(const std::vector<bool>& is_own);
  void choose_slurm_columns(const std::vector<bool>& is_own);
  void choose_layout();
  void check_cells(const Run& run, Fields fields) const;
  long count_of(Quantity quantity, Fields fields, long lowest = 1) const;
  void fill_layout(Run& run, Fields fields) const;

  RunTable& table_;
  const Records& records_;
  const TimingOptions& options_;
  const std::vector<std::string> names_;
  std::vector<std::string> first_row_;
  std::optional<TimeColumn> time_;
  std::optional<SlurmJobs> jobs_;
  std::map<Quantity, std::size_t> columns_;
  /// False for a table that earlier releases could fit, whose other columns must keep their
  /// meaning.
  bool reads_all_names_ = false;
  bool reads_layout_ = false;
  std::size_t unit_column_ = std::string::npos;
  std::vector<std::pair<std::size_t, std::string>> wanted_;
};

}  // namespace orrery::scenarios
