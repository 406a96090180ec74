#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>
#include <unordered_map>

#include "scenarios/recording/reader.hpp"
#include "scenarios/recording/streams.hpp"
#include "scenarios/recording/threads.hpp"
#include "support/require.hpp"

// Puts the ranks' files together into one recording.

namespace orrery::recording {
namespace {

/// Ranks share cores if some set of CPUs has more ranks confined to it than it has CPUs.
Clock clock_for(const std::vector<Header>& headers) {
  std::map<std::string, std::map<std::set<long>, long>> by_machine;
  for (const Header& header : headers) {
    if (!header.cpus.empty())
      ++by_machine[header.machine][{header.cpus.begin(), header.cpus.end()}];
  }
  for (auto& [machine, bindings] : by_machine) {
    std::set<long> all;
    for (const auto& [cpus, ranks] : bindings) all.insert(cpus.begin(), cpus.end());
    bindings.try_emplace(all, 0);
    for (const auto& [cpus, ranks] : bindings) {
      long confined = 0;
      for (const auto& [others, count] : bindings)
        confined += std::ranges::includes(cpus, others) ? count : 0;
      if (confined > std::ssize(cpus)) return Clock::thread;
    }
  }
  return Clock::wall;
}

/// Merges the ranks' files, mapping their own numbers for sites and communicators to global ones.
class Assembly {
 public:
  Assembly(Recording& recording, Events events) : recording_(recording), events_(events) {}

  /// False if the rank never reached MPI_Finalize.
  bool add_rank(RankReader& reader) {
    own_ = {};
    RecordedRank& rank = recording_.ranks[reader.header().rank];
    GpuTimes& gpu_times = gpu_times_.emplace_back(reader.header().machine);
    while (auto entry = reader.next()) {
      reader.require_sound(!own_.has_ended, "it goes on after MPI_Finalize");
      if (const auto* call = std::get_if<TimedCall>(&*entry)) {
        count(*call, events_ == Events::keep ? std::optional(rank.events.size()) : std::nullopt);
        if (events_ == Events::keep) keep(*call, rank, reader);
      } else if (const auto* site = std::get_if<Site>(&*entry)) {
        add_site(*site);
      } else if (const auto* members = std::get_if<Members>(&*entry)) {
        if (events_ == Events::keep) add_communicator(members->ranks);
      } else if (const auto* membership = std::get_if<Membership>(&*entry)) {
        if (events_ == Events::keep) add_communicator(*membership, reader);
      } else if (const auto* gpu = std::get_if<Gpu>(&*entry)) {
        add_gpu(*gpu);
      } else if (const auto* stream = std::get_if<StreamKind>(&*entry)) {
        gpu_times.streams.push_back(*stream);
      } else if (const auto* work = std::get_if<GpuWork>(&*entry)) {
        add_work(*work);
      } else {
        add_tally(std::get<Tally>(*entry));
      }
    }
    for (Event& event : rank.events) {
      if (event.operation == Operation::receive && (event.peer == none || event.tag == none))
        event.operation = Operation::cancelled;
    }
    // A few nanoseconds may go astray in converting a trace's ticks.
    const double sum_seconds = own_.wall_seconds + own_.tracer_seconds;
    reader.require_sound(!own_.has_ended || std::abs(own_.elapsed_seconds.value_or(sum_seconds) -
                                                     sum_seconds) <= 1e-6 * (1 + sum_seconds),
                         "its times do not add up to the time that the rank took");
    // The threads of a GPU's driver and of NCCL spin, and the host's own clock misses nothing.
    if (gpu_times.gpus.empty() || recording_.clock == Clock::thread)
      own_.workers.add_to(rank.events, totals_, recording_.clock);
    start_where_entered(rank.events, own_.overtaken);
    rank.events.shrink_to_fit();
    // A GPU works on while the tracer does, so taking that time off could give too little.
    totals_.wall_seconds =
        std::max(totals_.wall_seconds, gpu_times.gpus.empty() ? own_.wall_seconds : sum_seconds);
    return own_.has_ended;
  }

  /// Call it once all ranks have ended.
  void finish() {
    if (events_ == Events::drop || !recording_.uses_gpus()) return;
    for (RecordedRank& rank : recording_.ranks) {
      for (Event& event : rank.events) {
        if (event.buffer == Buffer::stream) name_peer_by_rank(event);
      }
    }
    add_streams(recording_, gpu_times_);
  }

 private:
  void name_peer_by_rank(Event& event) const {
    const std::vector<long>& members = recording_.communicators[event.communicator];
    if (event.peer != none) event.peer = static_cast<std::int32_t>(members[event.peer]);
    require(is_collective(event.operation) ? has_all_seats_.contains(event.communicator)
                                           : event.peer != none,
            "{} is incomplete: {} needs a process that is not in it; record one whole job",
            recording_.name, recording_.site_name(event.site));
  }

  void add_communicator(const Membership& own, const RankReader& reader) {
    const auto [known, is_new] =
        by_identity_.try_emplace({own.communicator, own_.memberships[own.communicator]++},
                                 recording_.communicators.size(), 0);
    auto& [index, taken_seats] = known->second;
    if (is_new) recording_.communicators.emplace_back(own.seats, none);
    count_kept(is_new ? own.seats / 4 : 0);
    std::vector<long>& members = recording_.communicators[index];
    reader.require_sound(std::ssize(members) == own.seats && members[own.seat] == none,
                         "it disagrees with another rank about a communicator");
    members[own.seat] = reader.header().rank;
    if (++taken_seats == own.seats) has_all_seats_.insert(index);
    own_.communicators.push_back(index);
    at_line(recording_.name, 1, [&] {
      recording_.stream_library =
          scenarios::value_named<scenarios::Library>("library", own.library);
    });
  }

  void add_gpu(const Gpu& gpu) {
    require(!recording_.uses_gpus() || recording_.gpu == gpu.name,
            "{} was made on two kinds of GPU, {} and {}; record on one kind", recording_.name,
            recording_.gpu, gpu.name);
    recording_.gpu = gpu.name;
    gpu_times_.back().gpus.push_back(gpu);
    recording_.gpus_a_rank = std::max(recording_.gpus_a_rank, std::ssize(gpu_times_.back().gpus));
  }

  void add_work(GpuWork work) {
    if (is_copy(work.kind)) {
      ++totals_.copies;
      totals_.copied_bytes += static_cast<double>(work.bytes);
    } else if (work.kind != Work::fill) {
      ++totals_.kernels;
      totals_.kernel_seconds += seconds_in(work.end_nanoseconds - work.start_nanoseconds);
    }
    if (events_ == Events::drop) return;
    count_kept(1);
    work.site = own_.sites[work.site];
    gpu_times_.back().works.push_back(work);
  }

  void count_kept(long events) {
    kept_ += events;
    require(kept_ <= max_events, "{} has more than the limit of {} calls; record fewer steps",
            recording_.name, max_events);
  }

  void add_site(const Site& site) {
    const auto [known, is_new] = sites_.try_emplace(site.hash, recording_.sites.size());
    if (is_new) recording_.sites.push_back(site);
    own_.sites.push_back(known->second);
  }

  void add_communicator(const std::vector<long>& members) {
    std::vector<std::int32_t>& alike = communicators_[members];
    const std::size_t ordinal = own_.communicators_like[&alike]++;
    if (ordinal == alike.size()) {
      alike.push_back(static_cast<std::int32_t>(recording_.communicators.size()));
      recording_.communicators.push_back(members);
    }
    own_.communicators.push_back(alike[ordinal]);
  }

  void add_tally(const Tally& tally) {
    const double seconds = seconds_in(tally.nanoseconds);
    Counted& counted = totals_.counted[tally.kind][tally.function];
    counted.calls += static_cast<double>(tally.calls);
    counted.seconds += seconds;
    if (tally.kind == Tally::tracer) own_.tracer_seconds += seconds;
    if (tally.kind == Tally::elapsed) own_.elapsed_seconds = seconds;
  }

  double computing_seconds(const Interval& interval) const {
    return seconds_in(recording_.clock == Clock::wall ? interval.wall_nanoseconds
                                                      : interval.thread_nanoseconds);
  }

  double unmodelled_seconds(const Aside& aside) const {
    return seconds_in(recording_.clock == Clock::wall ? aside.unmodelled_wall_nanoseconds
                                                      : aside.unmodelled_thread_nanoseconds);
  }

  void count(const TimedCall& timed, std::optional<std::size_t> position) {
    const auto& [call, before, shares, on_gpu] = timed;
    own_.has_ended = call.operation == Operation::finalize;
    totals_.calls += call.continues || own_.has_ended || is_of_gpu(call.operation) ? 0 : 1;
    totals_.calls_on_gpus += call.buffer == Buffer::gpu ? 1 : 0;
    totals_.collective_calls += is_collective(call.operation) ? 1 : 0;
    if (is_send(call.operation) || is_one_sided(call.operation)) {
      ++totals_.messages;
      totals_.message_bytes += static_cast<double>(call.bytes);
    }
    totals_.computing_seconds += computing_seconds(before);
    totals_.in_mpi_seconds += seconds_in(before.in_mpi_nanoseconds);
    totals_.unmodelled_seconds += unmodelled_seconds(before.aside);
    totals_.core_seconds += seconds_in(before.thread_nanoseconds);
    own_.workers.add(before.aside, computing_seconds(before), position);
    own_.wall_seconds += seconds_in(before.in_mpi_nanoseconds + before.wall_nanoseconds +
                                    before.aside.unmodelled_wall_nanoseconds);
  }

  void keep(const TimedCall& timed, RecordedRank& rank, const RankReader& reader) {
    count_kept(1 + std::ssize(timed.shares) / 4);
    if (const auto overtaking = static_cast<std::size_t>(timed.before.aside.overtaking_calls)) {
      reader.require_sound(overtaking <= rank.events.size(), "a call starts before the first");
      own_.overtaken.push_back({rank.events.size(), rank.events.size() - overtaking});
    }
    Event event{timed.call,
                static_cast<float>(computing_seconds(timed.before)),
                static_cast<float>(seconds_in(timed.before.in_mpi_nanoseconds)),
                static_cast<float>(unmodelled_seconds(timed.before.aside)),
                0,
                static_cast<std::uint32_t>(rank.shares.size()),
                static_cast<std::uint32_t>(timed.shares.size())};
    event.site = own_.sites[event.site];
    event.communicator = own_.communicators[event.communicator];
    rank.shares.insert(rank.shares.end(), timed.shares.begin(), timed.shares.end());
    if (event.uses_stream()) {
      event.first_share = gpu_times_.back().calls.size();
      gpu_times_.back().calls.push_back(timed.on_gpu);
    }
    if (is_send(event.operation) || event.operation == Operation::probe ||
        (event.operation == Operation::receive && event.uses_stream()))
      reader.require_sound(event.peer != none && event.tag != none, "a message has no address");
    if (is_one_sided(event.operation))
      reader.require_sound(event.peer != none, "a one-sided transfer has no target");
    if (event.operation == Operation::wait || event.operation == Operation::cancelled) {
      const auto started = own_.requests.extract(event.request);
      reader.require_sound(!started.empty(), "it waits for a request that it never started");
      event.request = started.mapped();
      resolve(rank.events[event.request], event);
    } else if (event.request != none) {
      own_.requests[event.request] = static_cast<std::int32_t>(rank.events.size());
    }
    rank.events.push_back(event);
  }

  static void resolve(Event& started, const Event& end) {
    if (end.operation == Operation::cancelled && !is_collective(started.operation)) {
      started.operation = Operation::cancelled;
    } else if (started.operation == Operation::receive && end.peer != none) {
      started.peer = end.peer;
      started.tag = end.tag;
    }
  }

  /// The state of the rank that is being read.
  struct Own {
    std::vector<std::int32_t> sites;
    std::vector<std::int32_t> communicators;
    std::map<const void*, std::size_t> communicators_like;
    std::unordered_map<std::int32_t, std::int32_t> requests;
    std::map<std::uint64_t, long> memberships;
    Workers workers;
    std::vector<OvertakenCall> overtaken;
    double wall_seconds = 0;
    double tracer_seconds = 0;
    std::optional<double> elapsed_seconds;
    bool has_ended = false;
  };

  Recording& recording_;
  Totals& totals_ = recording_.totals;
  Events events_;
  std::unordered_map<std::uint64_t, std::int32_t> sites_;
  std::map<std::vector<long>, std::vector<std::int32_t>> communicators_;
  /// NCCL's communicators, by their identity and how often a member had that before: each one's
  /// number, and how many of its seats are taken.
  std::map<std::pair<std::uint64_t, long>, std::pair<std::int32_t, std::int32_t>> by_identity_;
  std::set<std::int32_t> has_all_seats_;
  std::vector<GpuTimes> gpu_times_;
  long kept_ = 0;
  Own own_;
};

std::string file_name(const std::string& recording, long rank) {
  return (std::filesystem::path(recording) / calls_name(rank)).string();
}

std::vector<Header> headers_of(const std::string& name, const Manifest& manifest,
                               const RankFiles& files) {
  std::vector<Header> headers;
  for (long rank = 0; rank == 0 || rank < headers.front().ranks; ++rank) {
    const std::unique_ptr<std::istream> file = files.open(rank);
    require(
        file != nullptr,
        "{} is missing; every rank must load the recorder, and write to a folder that all nodes "
        "share",
        file_name(name, rank));
    const Header& header = headers.emplace_back(RankReader(*file, file_name(name, rank)).header());
    require(
        header.run == manifest.run && header.ranks == headers.front().ranks,
        "{} is from another run than the rest of the recording; keep each run in its own folder",
        file_name(name, rank));
    require(header.rank == rank, "{} holds the calls of rank {}; restore the files' names",
            file_name(name, rank), header.rank);
  }
  return headers;
}

}  // namespace

Recording read_ranks(const std::string& name, const Manifest& manifest, const RankFiles& files,
                     Events events) {
  const std::vector<Header> headers = headers_of(name, manifest, files);
  Recording recording{name, manifest};
  at_line(file_name(name, 0), 1, [&] {
    recording.library = scenarios::library_named(headers[0].library, headers[0].version);
  });
  recording.version = headers[0].version;
  recording.clock = clock_for(headers);
  std::set<std::string> machines;
  for (const Header& header : headers) machines.insert(header.machine);
  recording.machines = std::ssize(machines);
  recording.ranks.resize(headers.size());
  Assembly assembly(recording, events);
  std::vector<std::string> unended;
  for (long rank = 0; rank < recording.rank_count(); ++rank) {
    const std::unique_ptr<std::istream> file = files.open(rank);
    require(file != nullptr, "{} has gone; record the program again", file_name(name, rank));
    RankReader reader(*file, file_name(name, rank));
    if (assembly.add_rank(reader)) continue;
    const std::string activity = files.last_activity(rank);
    unended.push_back(activity.empty() ? fmt::format("the file of rank {} is cut short", rank)
                                       : fmt::format("rank {} {}", rank, activity));
  }
  require(unended.empty(),
          "{} is incomplete, since {} of {} ranks never reached {}: {}. Record a run that "
          "ends by itself",
          name, unended.size(), headers.size(),
          runs_as_kernels(recording.library) ? "a normal exit" : "MPI_Finalize", first_of(unended));
  assembly.finish();
  return recording;
}

Recording parse_ranks(const std::string& name, std::span<const std::string> contents) {
  return read_ranks(name, {}, {.open = [&](long rank) -> std::unique_ptr<std::istream> {
                      if (rank >= std::ssize(contents)) return nullptr;
                      return std::make_unique<std::istringstream>(contents[rank]);
                    }});
}

}  // namespace orrery::recording
