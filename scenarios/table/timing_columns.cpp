#include "scenarios/table/timing_columns.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/applications/application.hpp"
#include "scenarios/table/job_layout.hpp"
#include "scenarios/table/numbers.hpp"
#include "support/require.hpp"
#include "support/text.hpp"

namespace orrery::scenarios {
namespace {

bool counts_workers(Quantity quantity) {
  return quantity >= Quantity::ranks && quantity <= Quantity::threads_per_rank;
}

/// "1,000" atoms are a thousand, though a size need not be whole.
std::string size_text(std::string_view cell) {
  return could_be_thousands(cell, ',') ? std::to_string(parse_count("size", cell, 0, 999'999))
                                       : std::string(cell);
}

}  // namespace

TimingColumns::TimingColumns(RunTable& table, const std::vector<bool>& is_own,
                             const Records& records, const TimingOptions& options)
    : table_(table), records_(records), options_(options), names_(table.columns) {
  records.for_each_row([&](std::size_t /*line*/, Fields fields) {
    first_row_.assign(fields.begin(), fields.end());
    return false;
  });
  if (!has_own("seconds")) choose_time(is_own);
  const Application* implied = implied_application();
  reads_all_names_ = time_ || (implied != nullptr && Run{.workload = implied}.is_timings_alone());
  choose_quantities(is_own);
  choose_layout();
  choose_slurm_columns(is_own);
  if (reads_all_names_)
    unit_column_ = std::ranges::find(names_, Quantity::unit, quantity_headed) - names_.begin();
  // Beside Orrery's own time, a column such as `status` may hold notes of any kind.
  if (reads_all_names_ || columns_.contains(Quantity::exit_code) ||
      has_job_states(records, column_of(Quantity::job_state))) {
    jobs_.emplace(SlurmJobs::Columns{column_of(Quantity::job), column_of(Quantity::job_name),
                                     column_of(Quantity::job_state), column_of(Quantity::exit_code),
                                     column_of(Quantity::ranks),
                                     std::min(own("nodes"), column_of(Quantity::nodes)),
                                     time_ ? time_->index() : own("seconds")},
                  records);
  } else {
    columns_.erase(columns_.lower_bound(Quantity::job), columns_.end());
  }
  columns_.erase(Quantity::job_name);
  for (const std::string& setting : options.only) {
    const auto [column, value] = split_setting(setting);
    const std::size_t index =
        std::ranges::find(records.header, bare_name(column), bare_name) - records.header.begin();
    if (index == names_.size()) {
      throw InputError(table.file_name, table.header_line,
                       fmt::format("--only names the column '{}', but the columns are {}", column,
                                   fmt::join(records.header, ", ")));
    }
    wanted_.emplace_back(index, value);
  }
}

std::size_t TimingColumns::own(std::string_view column) const {
  const std::size_t index = std::ranges::find(names_, column) - names_.begin();
  return index < names_.size() ? index : std::string::npos;
}

std::size_t TimingColumns::column_of(Quantity quantity) const {
  const auto found = columns_.find(quantity);
  return found == columns_.end() ? std::string::npos : found->second;
}

bool TimingColumns::varies(std::size_t column) const {
  bool differs = false;
  records_.for_each_row([&](std::size_t /*line*/, Fields fields) {
    differs = field_at(fields, column) != field_at(first_row_, column);
    return !differs;
  });
  return differs;
}

/// Orrery's own workloads have tasks and workers of their own.
bool TimingColumns::is_of_described_runs() const {
  const std::string_view workload = field_at(first_row_, own("workload"));
  if (workload.empty()) return implied_application() != nullptr;
  return std::ranges::any_of(all_applications(), [&](const Application* application) {
    const Application::Traits& traits = application->traits();
    return traits.is_described && bare_name(traits.name) == bare_name(workload);
  });
}

void TimingColumns::choose_time(const std::vector<bool>& is_own) {
  std::vector<std::string> names = names_;
  for (std::size_t index = 0; index < names.size(); ++index) {
    // Orrery's runtime is a name such as mpi, and anyone else's is a time.
    const bool is_run_time =
        names[index] == "runtime" && field_at(first_row_, index).find_first_of("0123456789.") == 0;
    if (is_own[index] && !is_run_time) names[index].clear();
  }
  TimeColumn time(names, records_);
  if (time.exists()) {
    if (!time.heading().is_whole) {
      table_.warnings.push_back(fmt::format("{}:{}: the times are taken from the column '{}'",
                                            table_.file_name, table_.header_line, time.name()));
    }
    table_.time_unit = time.heading().per;
    table_.is_foreign = true;
    time_ = std::move(time);
  } else if (!has_own("workload") && !has_own("predicted_seconds")) {
    std::vector<std::string> named = names_;
    std::erase(named, "");
    const bool is_sacct = std::ranges::count(names_, Quantity::job, quantity_headed) > 0;
    throw InputError(table_.file_name, table_.header_line,
                     fmt::format("none of the columns {:.300} is a time; {}",
                                 fmt::to_string(fmt::join(named, ", ")),
                                 is_sacct ? "run sacct with --format=JobID,JobName,NNodes,NTasks,"
                                            "Elapsed,State"
                                          : "rename the one that holds it to seconds, or to a name "
                                            "with its unit, such as 'time (min)' or 'ns/day'"));
  }
}

void TimingColumns::choose_quantities(const std::vector<bool>& is_own) {
  const bool is_described = is_of_described_runs();
  const bool has_layout = !reads_all_names_ && has_own("nodes") &&
                          (has_own("ranks_per_node") || has_own("workers_per_node"));
  const bool lacks_size = is_described && is_size_column("size") && !has_own("size");
  for (std::size_t index = 0; index < names_.size(); ++index) {
    const std::string& name = names_[index];
    // Beside `messages`, `tasks` is what one of Orrery's programs counted.
    const bool is_shared =
        name == "cores" || name == "gpus" || (name == "tasks" && !has_own("messages"));
    if ((is_own[index] && !is_shared) || takes(index)) continue;
    const Quantity quantity = quantity_headed(name);
    const bool is_read = quantity == Quantity::nodes   ? !has_own("nodes")
                         : counts_workers(quantity)    ? is_described && !has_layout
                         : quantity == Quantity::size  ? lacks_size
                         : quantity == Quantity::steps ? reads_all_names_ && !has_own("steps")
                                                       : quantity >= Quantity::job;
    // The name n says the least.
    const bool replaces = quantity == Quantity::size && columns_.contains(quantity) &&
                          bare_name(names_[columns_[quantity]]) == "n";
    if (is_read && (replaces || !columns_.contains(quantity))) columns_[quantity] = index;
  }
  if (time_ && has_own("steps")) columns_[Quantity::steps] = own("steps");
  if (table_.time_unit == "step" && columns_.contains(Quantity::steps)) table_.time_unit.clear();
}

void TimingColumns::choose_slurm_columns(const std::vector<bool>& is_own) {
  for (std::size_t index = 0; index < names_.size(); ++index) {
    const bool is_ignored = names_[index].empty() && !trimmed(records_.header[index]).empty();
    if (is_own[index] || is_ignored || takes(index)) continue;
    const Quantity quantity = slurm_quantity_in(records_, index);
    if (quantity == Quantity::other) continue;
    const auto [named, is_new] = columns_.try_emplace(quantity, index);
    if (!is_new && slurm_quantity_in(records_, named->second) != quantity) named->second = index;
  }
}

void TimingColumns::choose_layout() {
  const std::size_t nodes = std::min(own("nodes"), column_of(Quantity::nodes));
  for (const auto& [name, total, of_node] :
       {std::tuple{"cores", Quantity::cores, Quantity::cores_per_node},
        std::tuple{"gpus", Quantity::gpus, Quantity::gpus_per_node}}) {
    const std::size_t index = column_of(total);
    if (index != own(name) || !has_own(name) || varies(index)) continue;
    // The same on all node counts, it is what a node has. In Orrery's tables that sets the
    // platform.
    if (reads_all_names_ && !varies(nodes)) continue;
    columns_.erase(total);
    if (reads_all_names_) columns_.emplace(of_node, index);
  }
  const auto counts = std::ranges::count_if(columns_, [](const auto& column) {
    return counts_workers(column.first) && column.first != Quantity::threads_per_rank;
  });
  // Threads alone may be those of a rank or of the job.
  if (counts == 0 && !has_own("ranks_per_node")) columns_.erase(Quantity::threads_per_rank);
  const bool has_total = columns_.contains(Quantity::ranks) || columns_.contains(Quantity::cores) ||
                         columns_.contains(Quantity::gpus);
  reads_layout_ =
      columns_.contains(Quantity::nodes) || has_total ||
      (has_own("nodes") && (counts > 0 || columns_.contains(Quantity::threads_per_rank))) ||
      (time_ && !has_own("workload") && !has_own("nodes"));
  if (!reads_layout_)
    std::erase_if(columns_, [](const auto& column) { return counts_workers(column.first); });
}

bool TimingColumns::takes(std::size_t index) const {
  return (time_ && time_->takes(index)) ||
         std::ranges::any_of(columns_, [&](const auto& column) { return column.second == index; });
}

bool TimingColumns::keeps(std::size_t line, Fields fields) {
  for (const auto& [index, value] : wanted_) {
    if (field_at(fields, index) != value) return false;
  }
  if (!jobs_) return true;
  if (jobs_->is_step(fields)) {
    require(!std::ranges::equal(fields, first_row_),
            "this is a job step without its job; pass --ignore-column JobID if each row is a run");
    return false;
  }
  const std::string failure = jobs_->failure_of(fields);
  if (failure.empty()) {
    jobs_->check_steps(fields);
  } else {
    table_.warnings.push_back(fmt::format("{}:{}: skipped {}", table_.file_name, line, failure));
  }
  return failure.empty();
}

long TimingColumns::count_of(Quantity quantity, Fields fields, long lowest) const {
  const std::size_t index = column_of(quantity);
  std::string text(field_at(fields, index));
  if (text.empty() && jobs_ && quantity == Quantity::ranks) text = jobs_->tasks_of(fields);
  if (text.empty()) return 0;
  return columns_.contains(Quantity::job) ? parse_slurm_count(names_[index], text, lowest)
                                          : parse_count(names_[index], text, lowest, 1L << 30);
}

void TimingColumns::fill_layout(Run& run, Fields fields) const {
  const auto is_given = [&](std::string_view column) {
    return !field_at(fields, own(column)).empty();
  };
  const long usual = options_.ranks_per_node.value_or(0);
  if (!reads_layout_) {
    if (usual > 0 && !is_given("ranks_per_node")) run.ranks_per_node = usual;
    return;
  }
  using enum Quantity;
  const JobCounts counts{.nodes = is_given("nodes") ? run.nodes : count_of(nodes, fields),
                         .ranks = count_of(ranks, fields),
                         .cores = count_of(cores, fields),
                         .gpus = count_of(gpus, fields, 0),
                         .ranks_per_node = is_given("ranks_per_node")
                                               ? run.ranks_per_node
                                               : count_of(ranks_per_node, fields),
                         .cores_per_node = count_of(cores_per_node, fields),
                         .gpus_per_node = count_of(gpus_per_node, fields, 0),
                         .threads_per_rank = count_of(threads_per_rank, fields)};
  if (!is_given("device") && counts.gpus + counts.gpus_per_node > 0) run.device = DeviceKind::gpu;
  const JobLayout layout = layout_of(counts, usual, run.device);
  set_column(run, "nodes", std::to_string(layout.nodes));
  if (layout.ranks_per_node > 0)
    set_column(run, "ranks_per_node", std::to_string(layout.ranks_per_node));
  if (layout.workers_per_node > 0 && !is_given("workers_per_node"))
    set_column(run, "workers_per_node", std::to_string(layout.workers_per_node));
}

void TimingColumns::check_cells(const Run& run, Fields fields) const {
  // A spreadsheet exports merged cells as empty ones, which would read as 1.
  constexpr std::size_t none = std::string::npos;
  for (const std::size_t index :
       {reads_layout_ ? none : own("nodes"),
        run.is_described() ? std::min(own("size"), column_of(Quantity::size)) : none,
        table_.time_unit.empty() ? std::min(own("steps"), column_of(Quantity::steps)) : none}) {
    if (index == none || !field_at(fields, index).empty()) continue;
    require(!varies(index), "{} is empty here but not in other rows; give it in each row",
            names_[index]);
  }
  const std::string_view unit = field_at(fields, unit_column_);
  const TimeHeading stated = time_ ? time_->heading() : TimeHeading{};
  const TimeHeading meant = time_headed(fmt::format("time ({})", unit)).value_or(stated);
  require(unit.empty() || (meant.unit_seconds == stated.unit_seconds && meant.per == stated.per),
          "the unit {0:.20} has a column of its own; put it in each time's cell, or in the name "
          "of their column, as in 'time ({0:.20})'",
          unit);
}

std::optional<double> TimingColumns::fill(Run& run, Fields fields) {
  if (reads_all_names_) check_cells(run, fields);
  fill_layout(run, fields);
  if (const std::string_view size = field_at(fields, column_of(Quantity::size)); !size.empty())
    set_column(run, "size", size_text(size));
  // The time of a unit of work does not depend on how many steps were run.
  if (columns_.contains(Quantity::steps) && table_.time_unit.empty())
    run.steps = count_of(Quantity::steps, fields);
  const std::optional<double> seconds = time_ ? time_->seconds_in(fields) : std::nullopt;
  if (!seconds || time_->heading().per == table_.time_unit) return seconds;
  require(run.steps > 0, "the steps are empty, and {} is for one; give them", time_->name());
  return *seconds * static_cast<double>(run.steps);
}

}  // namespace orrery::scenarios
