#include <algorithm>
#include <limits>
#include <set>

#include "scenarios/names.hpp"
#include "scenarios/table/numbers.hpp"
#include "scenarios/tasks/fields.hpp"
#include "scenarios/tasks/format.hpp"
#include "scenarios/tasks/readers.hpp"
#include "support/require.hpp"

namespace orrery::tasks {
namespace {

constexpr double max_recorded_seconds = 1e7;
constexpr long max_workers = 1 << 16;
constexpr const char* incomplete =
    "the file is incomplete, since it was cut or its program was killed; record it again";

class RecordedReader {
 public:
  RecordedReader(const std::string& name, const std::string& run) : builder_(name), run_(run) {}

  void read(const RecFile& file) {
    process_ = {.first_entry = std::ssize(trace_.entries), .first_datum = std::ssize(trace_.data)};
    read_records(file, [&](const Record& record) {
      require(!process_.has_ended, "this record is past the end; record the program again");
      process_.has_begun ? read_body(record) : read_head(record);
    });
    require(process_.has_ended, "{}: {}", file.name, incomplete);
  }

  Trace finish() && {
    for (long rank = 0; rank < trace_.ranks; ++rank)
      require(ranks_.contains(rank), "{} has no tasks file of rank {} of {}; record it again",
              trace_.name, rank, trace_.ranks);
    for (auto& [envelope, ends] : transfers_) pair_up(envelope, ends);
    for (const std::vector<Index>& members : barriers_) {
      Entry all{.kind = Entry::host};
      for (const Index member : members) all.after.push_back(member - 1);
      const Index met = builder_.add(std::move(all));
      for (const Index member : members) trace_.entries[member].after.push_back(met);
    }
    return std::move(trace_);
  }

 private:
  struct Process {
    long first_entry = 0;
    long first_datum = 0;
    long entries = 0;
    Index rank = 0;
    std::size_t barriers = 0;
    bool has_begun = false;
    bool has_ended = false;
  };

  /// The sender, the receiver, the communicator's size and the tag.
  using Envelope = std::array<long, 4>;
  struct Ends {
    std::vector<Index> sends;
    std::vector<Index> receives;
  };

  void read_head(const Record& record) {
    scenarios::check_format("tasks file", record.required("Format"), tasks_format);
    require(record.text("Run") == run_, "this file is of another recording; remove it");
    require(!record.has("Refusal"), "the program's tasks were not recorded, since {:.300}",
            record.text("Refusal"));
    process_.has_begun = true;
    require(record.has("Ranks"), "{}", incomplete);
    const long ranks = record.count("Ranks", 1, max_ranks);
    require(ranks_.empty() || ranks == trace_.ranks,
            "this process is of another MPI job than the one before; launch one job");
    trace_.ranks = ranks;
    process_.rank = static_cast<Index>(record.count("Rank", 0, ranks - 1));
    process_.entries = record.count("Entries", 0, max_entries);
    require(ranks_.insert(process_.rank).second,
            "two processes submitted tasks as rank {}; launch one program", process_.rank);
    trace_.cores = std::max(trace_.cores, record.count("Cores", 0, max_workers));
    trace_.gpus = std::max(trace_.gpus, record.count("Gpus", 0, max_workers));
    if (record.has("Scheduler")) trace_.scheduler = record.text("Scheduler");
    trace_.measured_seconds =
        std::max(trace_.measured_seconds, record.real("Seconds", 0, max_recorded_seconds));
  }

  void read_body(const Record& record) {
    constexpr auto kinds = scenarios::name_list("Task", "Host", "Send", "Receive");
    const std::string_view kind = record.required("Control");
    if (kind == "End") {
      require(std::ssize(trace_.entries) == process_.first_entry + process_.entries,
              "records are missing or added before this end; record the program again");
      process_.has_ended = true;
    } else if (kind == "Data") {
      trace_.data.push_back(
          {record.count("Size", 0, max_datum_bytes), process_.rank, coordinates_of(record)});
    } else {
      read_entry(record, static_cast<Entry::Kind>(scenarios::index_of_name("record", kind, kinds)));
    }
  }

  void read_entry(const Record& record, Entry::Kind kind) {
    Entry entry{.kind = kind, .rank = process_.rank, .priority = priority_of(record)};
    std::vector<Index> data;
    for (const long own :
         record.counts("Handles", 0, std::ssize(trace_.data) - process_.first_datum - 1))
      data.push_back(static_cast<Index>(process_.first_datum + own));
    entry.operands = operands_of(record, data);
    for (const long own : record.counts("DependsOn", 0, process_.entries - 1))
      entry.after.push_back(static_cast<Index>(process_.first_entry + own));
    if (kind == Entry::task && record.has("Name")) {
      require(record.has("Seconds"),
              "a task of {:.60} never ran; let the program wait for its tasks before it ends",
              record.text("Name"));
      entry.codelet = builder_.codelet_named(record.text("Name"));
      entry.ran_on_gpu = record.has("Gpu");
    }
    if (record.has("Seconds") && (kind == Entry::host || entry.codelet != absent))
      entry.seconds = record.real("Seconds", 0, max_recorded_seconds);
    if (kind == Entry::host && record.has("WaitsFor"))
      entry.waits_for = static_cast<Entry::Barrier>(record.count("WaitsFor", 0, 2));
    const Index index = builder_.add(std::move(entry));
    if (kind == Entry::send || kind == Entry::receive) add_transfer(record, index);
    if (kind != Entry::host || !record.has("Meets")) return;
    require(index > process_.first_entry, "a barrier follows no wait; record the program again");
    if (process_.barriers == barriers_.size()) barriers_.emplace_back();
    barriers_[process_.barriers++].push_back(index);
  }

  void add_transfer(const Record& record, Index index) {
    using Limits = std::numeric_limits<long>;
    const Entry& entry = trace_.entries[index];
    const bool sends = entry.kind == Entry::send;
    require(entry.operands.size() == 1 &&
                entry.operands[0].use == (sends ? Operand::read : Operand::write),
            "a send reads one handle, and a receive writes one; record the program again");
    Envelope envelope{entry.rank, record.count("Peer", 0, trace_.ranks - 1),
                      record.count("Members", 1, max_ranks),
                      record.count("Tag", Limits::min(), Limits::max())};
    if (!sends) std::swap(envelope[0], envelope[1]);
    (sends ? transfers_[envelope].sends : transfers_[envelope].receives).push_back(index);
  }

  void pair_up(const Envelope& envelope, const Ends& ends) {
    require(ends.receives.size() <= ends.sends.size(),
            "in {}, rank {} receives data with tag {} that rank {} does not send through "
            "StarPU-MPI; use starpu_mpi_* at both ends",
            trace_.name, envelope[1], envelope[3], envelope[0]);
    for (std::size_t i = 0; i < ends.receives.size(); ++i) {
      trace_.entries[ends.receives[i]].partner = ends.sends[i];
      trace_.entries[ends.sends[i]].partner = ends.receives[i];
    }
  }

  TraceBuilder builder_;
  Trace& trace_ = builder_.trace;
  const std::string& run_;
  Process process_;
  std::set<long> ranks_;
  std::map<Envelope, Ends> transfers_;
  /// For each barrier of all ranks, the entries that leave it. The entry before each one enters it.
  std::vector<std::vector<Index>> barriers_;
};

}  // namespace

Trace parse_recorded(const std::string& name, const std::string& run,
                     std::span<const RecFile> processes) {
  RecordedReader reader(name, run);
  for (const RecFile& file : processes) reader.read(file);
  return std::move(reader).finish();
}

}  // namespace orrery::tasks
