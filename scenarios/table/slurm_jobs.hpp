#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/table/headings.hpp"
#include "scenarios/table/records.hpp"

namespace orrery::scenarios {

/// The jobs in sacct's output, which has a row for each job and one for each of its steps.
class SlurmJobs {
 public:
  /// The position of each column, which is past a row's end if the table lacks it.
  struct Columns {
    std::size_t id;
    std::size_t name;
    std::size_t state;
    std::size_t exit_code;
    std::size_t tasks;
    std::size_t nodes;
    std::size_t elapsed;
  };

  SlurmJobs(const Columns& columns, const Records& records);

  /// Throws InputError if the row may be a step but does not show it.
  bool is_step(Fields fields) const;

  /// Says which job this is and why its time does not count. Empty if it does.
  std::string failure_of(Fields fields) const;

  /// The most tasks of any of the job's steps, since sacct gives none for the job. May be empty.
  std::string tasks_of(Fields fields) const;

  /// Throws InputError if the steps show that the job's time is not that of one run on its nodes,
  /// or of as many runs as in the jobs that were checked before.
  void check_steps(Fields fields);

 private:
  struct Step {
    std::string nodes;
    std::string elapsed;
  };

  struct Steps {
    std::string failure;
    std::string tasks;
    std::vector<Step> each;
  };

  std::string ending_of(Fields fields) const;

  Columns columns_;
  std::map<std::string, Steps, std::less<>> steps_by_job_;
  bool has_several_states_ = false;
  /// The first job with steps, and how many of them are long.
  std::optional<std::pair<std::string, long>> first_long_steps_;
};

/// Which of sacct's columns this is by its cells, whatever its name: the job, its state, its exit
/// code, or none.
Quantity slurm_quantity_in(const Records& records, std::size_t column);

/// Whether any of the column's cells says that a job finished or did not. False for npos.
bool has_job_states(const Records& records, std::size_t column);

/// Like parse_count, but also takes sacct's 2K for 2048.
long parse_slurm_count(std::string_view what, std::string_view text, long lowest);

}  // namespace orrery::scenarios
