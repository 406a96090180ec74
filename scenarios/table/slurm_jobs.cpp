#include "scenarios/table/slurm_jobs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "scenarios/names.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"
#include "support/text.hpp"
#include "support/wording.hpp"

namespace orrery::scenarios {
namespace {

constexpr auto unfinished_states = name_list(
    "boot_fail", "cancelled", "deadline", "failed", "node_fail", "out_of_memory", "pending",
    "preempted", "requeued", "resizing", "revoked", "running", "suspended", "timeout", "completing",
    "configuring", "aborted", "canceled", "crashed", "error", "failure", "killed", "oom");
constexpr auto unfinished_codes =
    name_list("bf", "ca", "cg", "dl", "f", "nf", "pd", "pr", "r", "rq", "to");
constexpr auto finished_states = name_list("completed", "cd", "complete", "done", "finished", "ok",
                                           "pass", "passed", "success", "successful", "succeeded");

/// As in "CANCELLED by 1001", or "OUT_OF_ME+" in a narrow column.
std::string state_word(std::string_view state) {
  return normalized_name(state.substr(0, state.find_first_of(" +")));
}

bool is_finished_state(const std::string& word) {
  return word == "0" || std::ranges::count(finished_states, word) > 0 ||
         (word.size() > 3 && finished_states.front().starts_with(word));
}

bool is_unfinished_state(const std::string& word) {
  const auto is_cut_from = [&](std::string_view known) { return known.starts_with(word); };
  return std::ranges::count(unfinished_codes, word) > 0 ||
         (word.size() > 2 && !is_finished_state(word) &&
          std::ranges::any_of(unfinished_states, is_cut_from));
}

/// The step in which mpirun starts a daemon on each node. Its tasks are not the program's ranks.
bool is_launcher(std::string_view step_name) {
  return step_name == "orted" || step_name == "prted" || step_name == "pmi_proxy" ||
         step_name.starts_with("hydra_");
}

/// A spreadsheet may have taken 17.0 for a number, and given it a decimal comma.
constexpr std::string_view step_marks = ".,";

double slurm_number(std::string_view text) {
  const bool is_scaled = text.ends_with('K');
  return to_number(text.substr(0, text.size() - is_scaled)).value_or(0) * (is_scaled ? 1024 : 1);
}

}  // namespace

SlurmJobs::SlurmJobs(const Columns& columns, const Records& records) : columns_(columns) {
  std::optional<std::string> first_state;
  records.for_each_row([&](std::size_t /*line*/, Fields fields) {
    if (!first_state) first_state = field_at(fields, columns_.state);
    has_several_states_ |= field_at(fields, columns_.state) != *first_state;
    const std::string_view id = field_at(fields, columns_.id);
    const std::size_t dot = id.find_first_of(step_marks);
    // Only the numbered steps ran the program. The others are the script and the job's container.
    if (dot == std::string_view::npos || !to_number(id.substr(dot + 1))) return true;
    Steps& steps = steps_by_job_[std::string(id.substr(0, dot))];
    if (const std::string ending = ending_of(fields); !ending.empty())
      steps.failure = fmt::format("its step {:.60} {}", id, ending);
    if (is_launcher(field_at(fields, columns_.name))) return true;
    steps.each.push_back({std::string(field_at(fields, columns_.nodes)),
                          std::string(field_at(fields, columns_.elapsed))});
    const std::string_view tasks = field_at(fields, columns_.tasks);
    if (slurm_number(tasks) > slurm_number(steps.tasks)) steps.tasks = tasks;
    return true;
  });
}

std::string SlurmJobs::ending_of(Fields fields) const {
  const std::string_view state = field_at(fields, columns_.state);
  if (is_unfinished_state(state_word(state))) return fmt::format("has the state {:.60}", state);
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
  require(id.find('+') == std::string_view::npos,
          "{:.60} is a part of a heterogeneous job; give the whole job one row, with all its nodes",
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
  const std::string_view state = field_at(fields, columns_.state);
  require(!has_several_states_ || state.empty() || is_finished_state(state_word(state)),
          "the state '{:.60}' does not say whether this run finished; write COMPLETED or FAILED, "
          "or leave its column out with --ignore-column",
          state);
  // A script that goes on after srun fails ends as COMPLETED.
  const auto steps = steps_by_job_.find(id);
  if (steps == steps_by_job_.end() || steps->second.failure.empty()) return "";
  return fmt::format("{}, since {}", job, steps->second.failure);
}

std::string SlurmJobs::tasks_of(Fields fields) const {
  const auto steps = steps_by_job_.find(field_at(fields, columns_.id));
  return steps == steps_by_job_.end() ? "" : steps->second.tasks;
}

void SlurmJobs::check_steps(Fields fields) {
  const std::string_view id = field_at(fields, columns_.id);
  const auto found = steps_by_job_.find(id);
  if (found == steps_by_job_.end() || found->second.each.empty()) return;
  const std::vector<Step>& steps = found->second.each;
  const auto seconds_of = [](const Step& step) {
    return step.elapsed.empty() ? 0 : parse_seconds("a step's time", step.elapsed, 1, false);
  };
  const Step& longest = *std::ranges::max_element(steps, {}, seconds_of);
  const double most_seconds = seconds_of(longest);
  if (most_seconds == 0) return;
  constexpr std::string_view remedy =
      "keep only the rows of the steps that are runs, and pass --ignore-column JobID";
  const std::string_view nodes = field_at(fields, columns_.nodes);
  require(nodes.empty() || longest.nodes.empty() ||
              parse_slurm_count("a step's nodes", longest.nodes, 1) >=
                  parse_slurm_count("nodes", nodes, 1),
          "job {:.60} had {:.20} nodes, but its longest step used {:.20}; {}", id, nodes,
          longest.nodes, remedy);
  // Shorter ones prepare the run or clear up.
  const long count = std::ranges::count_if(steps, [&](const Step& step) {
    return step.nodes == longest.nodes && 2 * seconds_of(step) > most_seconds;
  });
  if (!first_long_steps_) first_long_steps_.emplace(id, count);
  require(count == first_long_steps_->second,
          "job {:.60} has {} and job {:.60} has {}, so they did not do the same work; {}", id,
          counted(count, "long step"), first_long_steps_->first, first_long_steps_->second, remedy);
}

Quantity slurm_quantity_in(const Records& records, std::size_t column) {
  Quantity quantity = Quantity::other;
  records.for_each_row([&](std::size_t /*line*/, Fields fields) {
    const std::string_view cell = field_at(fields, column);
    const std::string word = state_word(cell);
    // A cut word or a short code alone could be anything.
    if (word == "completed" || cell == "CD" || std::ranges::count(unfinished_states, word) > 0) {
      quantity = Quantity::job_state;
    } else if (cell == "0:0") {
      quantity = Quantity::exit_code;
    } else if (cell.ends_with(".batch") || cell.ends_with(".extern")) {
      quantity = Quantity::job;
    }
    return quantity == Quantity::other;
  });
  return quantity;
}

bool has_job_states(const Records& records, std::size_t column) {
  if (column == std::string::npos) return false;
  bool has_one = false;
  records.for_each_row([&](std::size_t /*line*/, Fields fields) {
    const std::string word = state_word(field_at(fields, column));
    has_one = is_finished_state(word) || is_unfinished_state(word);
    return !has_one;
  });
  return has_one;
}

long parse_slurm_count(std::string_view what, std::string_view text, long lowest) {
  constexpr long highest = 1L << 30;
  if (!text.ends_with('K') || slurm_number(text) == 0)
    return parse_count(what, text, lowest, highest);
  return parse_count(what, fmt::to_string(slurm_number(text)), lowest, highest);
}

}  // namespace orrery::scenarios
