#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "scenarios/tasks/fields.hpp"
#include "scenarios/tasks/format.hpp"
#include "scenarios/tasks/readers.hpp"
#include "support/require.hpp"

// These files do not say whether StarPU ordered a task by its data. But the uses of a datum began
// in an order that was valid, so the entries are put in that order.

namespace orrery::tasks {
namespace {

double time_seconds(const Record& record, std::string_view key) {
  constexpr double most_milliseconds = 1e13;
  return 1e-3 * record.real(key, -most_milliseconds, most_milliseconds);
}

/// A trace without MPI has the rank -1.
Index rank_in(const Record& record, std::string_view key) {
  return record.has(key) ? static_cast<Index>(std::max(record.count(key, -1, max_ranks - 1), 0L))
                         : 0;
}

bool share_a_written_datum(const Entry& a, const Entry& b) {
  return std::ranges::any_of(a.operands, [&](const Operand& one) {
    const auto other = std::ranges::find(b.operands, one.datum, &Operand::datum);
    return other != b.operands.end() && (one.use != Operand::read || other->use != Operand::read);
  });
}

class StarpuReader {
 public:
  explicit StarpuReader(const StarpuFiles& files) : builder_(files.tasks.name) {
    if (files.data) {
      read_records(*files.data, [&](const Record& record) {
        coordinates_[{rank_in(record, "MPIRank"), record.required("Handle")}] =
            coordinates_of(record);
      });
    }
    read_records(files.tasks, [&](const Record& record) { read_task(record); });
    require(trace_.ranks == 1 || files.comms,
            "{} has several ranks, and their messages are in comms.rec; put that beside it",
            trace_.name);
    if (files.comms)
      read_records(*files.comms, [&](const Record& record) { read_message(record); });
  }

  Trace finish() && {
    add_dependencies();
    count_workers();
    add_waits();
    sort_by_start();
    trace_.caveats.emplace_back(
        "tasks.rec shows where the program waited only if no task was left, and lacks "
        "dependencies by tags; orrery record keeps both");
    return std::move(trace_);
  }

 private:
  /// What is known of an entry beyond the trace.
  struct Job {
    double submit_seconds = NAN;
    double start_seconds = NAN;
    std::vector<std::string_view> depends_on{};
  };

  Index add(Entry entry, Job job) {
    trace_.ranks = std::max<long>(trace_.ranks, entry.rank + 1);
    jobs_.push_back(std::move(job));
    return builder_.add(std::move(entry));
  }

  /// Handles are addresses, which a datum of another size may take over.
  Index datum_of(Index rank, std::string_view handle, long bytes) {
    const auto [known, is_new] = data_.try_emplace({rank, handle, bytes}, trace_.data.size());
    if (is_new) trace_.data.push_back({bytes, rank, coordinates_[{rank, handle}]});
    return known->second;
  }

  void read_task(const Record& record) {
    const std::string_view name = record.text(record.has("Name") ? "Name" : "Model");
    // StarPU's own empty tasks only repeat what the access modes say.
    if (record.has("Control") || (!record.has("StartTime") && (name.starts_with("_starpu") ||
                                                               name.starts_with("starpu_data_"))))
      return;
    const std::string_view id = record.required("JobId");
    Entry entry{.rank = rank_in(record, "MPIRank"), .priority = priority_of(record)};
    Job job{.depends_on = record.words("DependsOn")};
    if (record.has("SubmitTime")) job.submit_seconds = time_seconds(record, "SubmitTime");
    if (record.has("StartTime") || record.has("EndTime") || record.has("WorkerId")) {
      job.start_seconds = time_seconds(record, "StartTime");
      entry.seconds = time_seconds(record, "EndTime") - job.start_seconds;
      require(entry.seconds >= 0, "this task ends before it starts; write the file again");
      entry.codelet = builder_.codelet_named(name.empty() ? "unnamed" : name);
      // The memory of a second NUMA node has a number above 0 too, but only on request.
      entry.ran_on_gpu = record.has("MemoryNode") && record.count("MemoryNode", 0, 1 << 16) > 0;
      workers_[{entry.rank, entry.ran_on_gpu}].insert(
          record.text(entry.ran_on_gpu ? "MemoryNode" : "WorkerId"));
    }
    const std::vector<std::string_view> handles = record.words("Handles");
    const std::vector<long> sizes = record.counts("Sizes", 0, max_datum_bytes);
    require(sizes.size() == handles.size(),
            "this record has {} Handles and {} Sizes; give one for each", handles.size(),
            sizes.size());
    std::vector<Index> data;
    for (std::size_t i = 0; i < handles.size(); ++i)
      data.push_back(datum_of(entry.rank, handles[i], sizes[i]));
    entry.operands = operands_of(record, data);
    require(ids_.emplace(id, add(std::move(entry), std::move(job))).second,
            "JobId {:.40} is used twice; give the file of one run", id);
  }

  void read_message(const Record& record) {
    const long bytes = record.count("Size", 0, max_datum_bytes);
    const auto add_end = [&](Entry::Kind kind, const char* rank_key, const std::string& prefix) {
      const auto rank = static_cast<Index>(record.count(rank_key, 0, max_ranks - 1));
      const Index datum = datum_of(rank, record.required(prefix + "Handle"), bytes);
      const double seconds = time_seconds(record, prefix + "Time");
      message_seconds_.emplace(rank, seconds);
      return add({.kind = kind,
                  .rank = rank,
                  .operands = {{datum, kind == Entry::send ? Operand::read : Operand::write}}},
                 {.start_seconds = seconds});
    };
    const Index send = add_end(Entry::send, "Src", "Send");
    const Index receive = add_end(Entry::receive, "Dst", "Recv");
    trace_.entries[send].partner = receive;
    trace_.entries[receive].partner = send;
  }

  /// Keeps those that no datum explains. An empty task starts when the last of them has ended.
  void add_dependencies() {
    std::vector<Index> order(jobs_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index index) { return submitted(index); });
    for (const Index index : order) {
      Entry& entry = trace_.entries[index];
      double ready_seconds = submitted(index);
      for (const std::string_view id : jobs_[index].depends_on) {
        const auto found = ids_.find(id);
        if (found == ids_.end()) continue;
        ready_seconds = std::fmax(ready_seconds, end_seconds(found->second));
        if (!share_a_written_datum(entry, trace_.entries[found->second]))
          entry.after.push_back(found->second);
      }
      if (std::isnan(jobs_[index].start_seconds)) jobs_[index].start_seconds = ready_seconds;
    }
  }

  double submitted(Index index) const {
    return std::isnan(jobs_[index].submit_seconds) ? -INFINITY : jobs_[index].submit_seconds;
  }

  double end_seconds(Index index) const {
    return jobs_[index].start_seconds + trace_.entries[index].seconds;
  }

  void count_workers() {
    for (const auto& [kind, ids] : workers_) {
      long& most = kind.second ? trace_.gpus : trace_.cores;
      most = std::max(most, std::ssize(ids));
    }
  }

  /// A program that pauses until all its tasks have ended is taken to wait for them.
  void add_waits() {
    std::map<Index, std::vector<Index>> by_rank;
    for (Index index = 0; index < std::ssize(jobs_); ++index) {
      if (trace_.entries[index].codelet != absent)
        by_rank[trace_.entries[index].rank].push_back(index);
    }
    for (auto& [rank, tasks] : by_rank) {
      const auto began = [&](Index index) {
        return std::fmin(jobs_[index].submit_seconds, jobs_[index].start_seconds);
      };
      std::ranges::stable_sort(tasks, {}, began);
      double all_ended_seconds = began(tasks.front());
      double last_seconds = all_ended_seconds;
      Index wait = absent;
      for (const Index index : tasks) {
        const double now_seconds = jobs_[index].submit_seconds;
        if (now_seconds >= all_ended_seconds && now_seconds > last_seconds + least_host_seconds) {
          wait = add({.kind = Entry::host,
                      .waits_for = Entry::all_tasks,
                      .rank = rank,
                      .seconds = without_messages(rank, all_ended_seconds, now_seconds)},
                     {.start_seconds = std::midpoint(all_ended_seconds, now_seconds)});
        }
        if (wait != absent) trace_.entries[index].after.push_back(wait);
        last_seconds = began(index);
        all_ended_seconds = std::max(all_ended_seconds, end_seconds(index));
      }
      trace_.measured_seconds =
          std::max(trace_.measured_seconds, all_ended_seconds - began(tasks.front()));
    }
  }

  /// The part of a pause after the rank's last message, for which it may have waited.
  double without_messages(Index rank, double from_seconds, double to_seconds) const {
    const auto later = message_seconds_.upper_bound({rank, to_seconds});
    if (later != message_seconds_.begin() && std::prev(later)->first == rank)
      from_seconds = std::max(from_seconds, std::prev(later)->second);
    return to_seconds - from_seconds;
  }

  void sort_by_start() {
    std::vector<Index> order(jobs_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index index) { return jobs_[index].start_seconds; });
    std::vector<Index> positions(order.size());
    for (Index position = 0; position < std::ssize(order); ++position)
      positions[order[position]] = position;
    std::vector<Entry> sorted;
    for (const Index index : order) {
      Entry& entry = sorted.emplace_back(std::move(trace_.entries[index]));
      for (Index& other : entry.after) other = positions[other];
      if (entry.partner != absent) entry.partner = positions[entry.partner];
    }
    trace_.entries = std::move(sorted);
  }

  TraceBuilder builder_;
  Trace& trace_ = builder_.trace;
  std::vector<Job> jobs_;
  std::unordered_map<std::string_view, Index> ids_;
  std::map<std::pair<Index, std::string_view>, std::vector<long>> coordinates_;
  std::map<std::tuple<Index, std::string_view, long>, Index> data_;
  /// By rank, and by whether they are GPUs.
  std::map<std::pair<Index, bool>, std::set<std::string_view>> workers_;
  /// When each rank sent or received.
  std::set<std::pair<Index, double>> message_seconds_;
};

}  // namespace

Trace parse_starpu_files(const StarpuFiles& files) { return StarpuReader(files).finish(); }

}  // namespace orrery::tasks
