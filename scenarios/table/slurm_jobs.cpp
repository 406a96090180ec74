#include "scenarios/table/slurm_jobs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/names.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

constexpr auto unfinished_states = name_list(
    "boot_fail", "cancelled", "deadline", "failed", "node_fail", "out_of_memory", "pending",
    "preempted", "requeued", "resizing", "revoked", "running", "suspended", "timeout");

/// A spreadsheet may have taken 17.0 for a number, and given it a decimal comma.
constexpr std::string_view step_marks = ".,";

double slurm_number(std::string_view text) {
  const bool is_scaled = text.ends_with('K');
  return to_number(text.substr(0, text.size() - is_scaled)).value_or(0) * (is_scaled ? 1024 : 1);
}

}  // namespace

SlurmJobs::SlurmJobs(const Columns& columns, const Records& records) : columns_(columns) {
  if (columns.id >= records.header.size()) return;
  records.for_each_row([&](std::size_t /*line*/, Fields fields) {
    const std::string_view id = field_at(fields, columns_.id);
    const std::size_t dot = id.find_first_of(step_marks);
    // Only the numbered steps ran the program. The others are the script and the job's container.
    if (dot == std::string_view::npos || !to_number(id.substr(dot + 1))) return true;
    Steps& steps = steps_by_job_[std::string(id.substr(0, dot))];
    if (const std::string ending = ending_of(fields); !ending.empty())
      steps.failure = fmt::format("its step {:.60} {}", id, ending);
    const std::string_view tasks = field_at(fields, columns_.tasks);
    if (slurm_number(tasks) > slurm_number(steps.tasks)) steps.tasks = tasks;
    return true;
  });
}

std::string SlurmJobs::ending_of(Fields fields) const {
  const std::string_view state = field_at(fields, columns_.state);
  // As in "CANCELLED by 1001", or "OUT_OF_ME+" in a narrow column.
  const std::string word = normalized_name(state.substr(0, state.find_first_of(" +")));
  if (word.size() > 2 && std::ranges::any_of(unfinished_states, [&](std::string_view known) {
        return known.starts_with(word);
      }))
    return fmt::format("has the state {:.60}", state);
  const std::string_view code = field_at(fields, columns_.exit_code);
  if (code.find_first_of("123456789") == std::string_view::npos) return "";
  return fmt::format("has the exit code {:.60}", code);
}

bool SlurmJobs::is_step(Fields fields) const {
  const std::string_view id = field_at(fields, columns_.id);
  if (const std::size_t dot = id.find_first_of(step_marks); dot != std::string_view::npos) {
    // Other schedulers put the name of their server after the dot.
    const std::string_view step = id.substr(dot + 1);
    return step.find_first_of("0123456789") == 0 || step.ends_with('+') || step == "batch" ||
           step == "extern" || step == "interactive";
  }
  require(!id.ends_with('+'),
          "the JobID {:.60} is cut off, so a job cannot be told from its steps; run sacct with -P",
          id);
  const std::string_view name = field_at(fields, columns_.name);
  require(!id.empty() || (name != "batch" && name != "extern"),
          "without a JobID, a job cannot be told from its steps; add JobID to sacct's --format");
  return false;
}

std::string SlurmJobs::failure_of(Fields fields) const {
  const std::string_view id = field_at(fields, columns_.id);
  const std::string job = id.empty() ? "this row" : fmt::format("job {:.60}", id);
  if (const std::string ending = ending_of(fields); !ending.empty())
    return fmt::format("{}, which {}", job, ending);
  // A script that goes on after srun fails ends as COMPLETED.
  const auto steps = steps_by_job_.find(id);
  if (steps == steps_by_job_.end() || steps->second.failure.empty()) return "";
  return fmt::format("{}, since {}", job, steps->second.failure);
}

std::string SlurmJobs::tasks_of(Fields fields) const {
  const auto steps = steps_by_job_.find(field_at(fields, columns_.id));
  return steps == steps_by_job_.end() ? "" : steps->second.tasks;
}

long parse_slurm_count(std::string_view what, std::string_view text, long lowest) {
  constexpr long highest = 1L << 30;
  if (!text.ends_with('K') || slurm_number(text) == 0)
    return parse_count(what, text, lowest, highest);
  return parse_count(what, fmt::to_string(slurm_number(text)), lowest, highest);
}

}  // namespace orrery::scenarios
