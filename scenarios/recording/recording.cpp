#include "scenarios/recording/recording.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <unordered_map>

#include <fmt/ranges.h>

#include "scenarios/recording/reader.hpp"
#include "support/require.hpp"
#include "support/wording.hpp"

namespace orrery::recording {
namespace {

constexpr double seconds_a_nanosecond = 1e-9;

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
    while (auto entry = reader.next()) {
      reader.require_sound(!own_.has_ended, "it goes on after MPI_Finalize");
      if (const auto* call = std::get_if<TimedCall>(&*entry)) {
        count(*call);
        if (events_ == Events::keep) keep(*call, rank, reader);
      } else if (const auto* site = std::get_if<Site>(&*entry)) {
        add_site(*site);
      } else if (const auto* members = std::get_if<Members>(&*entry)) {
        if (events_ == Events::keep) add_communicator(members->ranks);
      } else {
        const Tally& tally = std::get<Tally>(*entry);
        Counted& counted = totals_.counted[tally.kind][tally.function];
        counted.calls += static_cast<double>(tally.calls);
        counted.seconds += static_cast<double>(tally.nanoseconds) * seconds_a_nanosecond;
      }
    }
    for (Event& event : rank.events) {
      if (event.operation == Operation::receive && (event.peer == none || event.tag == none))
        event.operation = Operation::cancelled;
    }
    rank.events.shrink_to_fit();
    totals_.wall_seconds = std::max(totals_.wall_seconds, own_.wall_seconds);
    return own_.has_ended;
  }

 private:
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

  double computing_seconds(const Interval& interval) const {
    const bool by_wall = recording_.clock == Clock::wall;
    return static_cast<double>(by_wall ? interval.wall_nanoseconds : interval.thread_nanoseconds) *
           seconds_a_nanosecond;
  }

  void count(const TimedCall& timed) {
    const auto& [call, before, shares] = timed;
    own_.has_ended = call.operation == Operation::finalize;
    totals_.calls += call.continues || own_.has_ended ? 0 : 1;
    totals_.collective_calls += is_collective(call.operation) ? 1 : 0;
    if (is_send(call.operation)) {
      ++totals_.messages;
      totals_.message_bytes += static_cast<double>(call.bytes);
    }
    totals_.computing_seconds += computing_seconds(before);
    own_.wall_seconds += static_cast<double>(before.in_mpi_nanoseconds + before.wall_nanoseconds) *
                         seconds_a_nanosecond;
  }

  void keep(const TimedCall& timed, RecordedRank& rank, const RankReader& reader) {
    kept_ += 1 + std::ssize(timed.shares) / 4;
    require(kept_ <= max_events, "{} has more than the limit of {} calls; record fewer steps",
            recording_.name, max_events);
    Event event{timed.call, static_cast<float>(computing_seconds(timed.before)),
                static_cast<float>(static_cast<double>(timed.before.in_mpi_nanoseconds) *
                                   seconds_a_nanosecond),
                static_cast<std::uint32_t>(rank.shares.size()),
                static_cast<std::uint32_t>(timed.shares.size())};
    event.site = own_.sites[event.site];
    event.communicator = own_.communicators[event.communicator];
    rank.shares.insert(rank.shares.end(), timed.shares.begin(), timed.shares.end());
    if (is_send(event.operation) || event.operation == Operation::probe)
      reader.require_sound(event.peer != none && event.tag != none, "a message has no address");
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
    double wall_seconds = 0;
    bool has_ended = false;
  };

  Recording& recording_;
  Totals& totals_ = recording_.totals;
  Events events_;
  std::unordered_map<std::uint64_t, std::int32_t> sites_;
  std::map<std::vector<long>, std::vector<std::int32_t>> communicators_;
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

std::string first_of(const std::vector<std::string>& items) {
  constexpr std::size_t most = 8;
  const std::size_t shown = std::min(items.size(), most);
  return fmt::format(
      "{}{}", fmt::join(std::span(items).first(shown), "; "),
      shown < items.size() ? fmt::format("; and {} more", items.size() - shown) : "");
}

std::string Recording::site_name(std::int32_t site) const {
  const auto& [hash, function, caller] = sites[site];
  return caller.empty() ? function : fmt::format("{} in {}", function, caller);
}

std::vector<std::string> Recording::warnings() const {
  std::vector<std::string> all;
  for (const auto& [function, tally] : totals.counted[Tally::unmodelled]) {
    all.push_back(fmt::format(
        "the model leaves out {} of {}; the {:.3g} s that all ranks spent there count as computing",
        counted(tally.calls, "call"), function, tally.seconds));
  }
  for (const auto& [function, tally] : totals.counted[Tally::other_thread]) {
    all.push_back(fmt::format(
        "{} of {} overlapped another thread's call; the replay runs them one after the other",
        counted(tally.calls, "call"), function));
  }
  return all;
}

Recording read_ranks(const std::string& name, const Manifest& manifest, const RankFiles& files,
                     Events events) {
  const std::vector<Header> headers = headers_of(name, manifest, files);
  Recording recording{name, manifest};
  at_line(file_name(name, 0), 1, [&] {
    recording.library = scenarios::value_named<scenarios::Library>("library", headers[0].library);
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
  require(
      unended.empty(),
      "{} is incomplete, since {} of {} ranks never reached MPI_Finalize: {}. Record a run that "
      "ends by itself",
      name, unended.size(), headers.size(), first_of(unended));
  return recording;
}

Recording parse_ranks(const std::string& name, std::span<const std::string> contents) {
  return read_ranks(name, {}, {.open = [&](long rank) -> std::unique_ptr<std::istream> {
                      if (rank >= std::ssize(contents)) return nullptr;
                      return std::make_unique<std::istringstream>(contents[rank]);
                    }});
}

}  // namespace orrery::recording
