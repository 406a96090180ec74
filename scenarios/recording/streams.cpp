#include "scenarios/recording/streams.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "scenarios/recording/time_slices.hpp"
#include "support/require.hpp"
#include "support/statistics.hpp"

namespace orrery::recording {
namespace {

/// By a rank's own number for a stream: how many of its entries.
using Frontier = std::map<std::int32_t, std::int32_t>;

void raise_to(Frontier& frontier, const Frontier& other) {
  for (const auto& [stream, entries] : other)
    frontier[stream] = std::max(frontier[stream], entries);
}

std::span<const GpuWork> works_of(const GpuTimes& times, const GpuCall& call) {
  if (call.launch == 0) return {};
  return std::ranges::equal_range(times.works, call.launch, {}, &GpuWork::launch);
}

/// Goes through one rank's events in order.
class StreamBuilder {
 public:
  StreamBuilder(Recording& recording, std::int32_t rank, const GpuTimes& times,
                std::vector<const TimeSlices*> slices)
      : recording_(recording),
        own_(recording.ranks[rank]),
        times_(times),
        slices_(std::move(slices)) {
    for (const StreamKind& kind : times.streams) recording.streams.push_back({rank, kind.gpu});
  }

  void build() {
    for (std::int32_t position = 0; position < std::ssize(own_.events);) {
      position += own_.events[position].uses_stream() ? add_call(position) : 1;
      require(std::ssize(own_.places) <= max_events,
              "{} has more than the limit of {} waits between streams; record fewer steps",
              recording_.name, max_events);
    }
    fill_in_unseen_delays();
  }

 private:
  /// A stream, or the host.
  struct Waiter {
    /// What its next entry must follow, and what an earlier one did.
    Frontier awaited;
    Frontier known;
    /// When each entry was launched, and when it really ended.
    std::vector<std::int64_t> entered_nanoseconds;
    std::vector<std::int64_t> end_nanoseconds;
  };

  std::vector<Queued>& entries_of(std::int32_t stream) {
    return recording_.streams[first_stream_ + stream].entries;
  }

  /// All that has been put into the stream by then. Another thread may have added more since.
  Frontier frontier_of(std::int32_t stream, std::int64_t nanoseconds) const {
    const Waiter& waiter = streams_[stream];
    auto entries = static_cast<std::int32_t>(waiter.entered_nanoseconds.size());
    while (entries > 0 && waiter.entered_nanoseconds[entries - 1] > nanoseconds) --entries;
    Frontier frontier = waiter.awaited;
    raise_to(frontier, {{stream, entries}});
    return frontier;
  }

  /// Makes `waiter` wait for those streams of the call's GPU whose order passes the test.
  template <class Test>
  void follow_streams(Waiter& waiter, const GpuCall& call, const Test& passes) {
    for (std::int32_t stream = 0; stream < std::ssize(streams_); ++stream) {
      const auto [gpu, order] = times_.streams[stream];
      if (gpu == times_.streams[call.stream].gpu && passes(order))
        raise_to(waiter.awaited, frontier_of(stream, call.entered_nanoseconds));
    }
  }

  /// Adds the places that the waiter has yet to wait for. Returns when the last of them ended.
  std::int64_t add_awaited(Waiter& waiter) {
    std::int64_t end_nanoseconds = 0;
    for (const auto& [stream, entries] : std::exchange(waiter.awaited, {})) {
      if (entries <= waiter.known[stream] || &waiter == &streams_[stream]) continue;
      waiter.known[stream] = entries;
      own_.places.push_back({first_stream_ + stream, entries - 1});
      end_nanoseconds = std::max(end_nanoseconds, streams_[stream].end_nanoseconds[entries - 1]);
    }
    return end_nanoseconds;
  }

  void enqueue(Queued entry, const GpuCall& call, const GpuWork* work) {
    Waiter& stream = streams_[call.stream];
    entry.first_awaited = own_.places.size();
    const std::int64_t free_nanoseconds = std::max(
        add_awaited(stream), stream.end_nanoseconds.empty() ? 0 : stream.end_nanoseconds.back());
    entry.awaited_count = own_.places.size() - entry.first_awaited;
    const std::int64_t ready = std::max(free_nanoseconds, call.entered_nanoseconds);
    const std::int64_t start = work != nullptr ? std::max(work->start_nanoseconds, ready) : ready;
    const std::int64_t end = work != nullptr ? std::max(work->end_nanoseconds, start) : start;
    static const TimeSlices unshared;
    const TimeSlices& slices =
        is_copy(entry.kind) ? unshared : *slices_[times_.streams[call.stream].gpu];
    entry.launch_seconds = static_cast<float>(slices.idle_seconds(call.entered_nanoseconds, start));
    entry.gap_seconds = static_cast<float>(slices.idle_seconds(free_nanoseconds, start));
    if (entry.calls == 0) entry.seconds = static_cast<float>(slices.own_seconds(start, end));
    const bool was_idle = free_nanoseconds <= call.entered_nanoseconds;
    unseen_.push_back({call.stream, was_idle});
    if (work != nullptr)
      (was_idle ? launches_seconds_ : gaps_seconds_)
          .push_back(was_idle ? entry.launch_seconds : entry.gap_seconds);
    stream.entered_nanoseconds.push_back(call.entered_nanoseconds);
    stream.end_nanoseconds.push_back(end);
    entries_of(call.stream).push_back(entry);
  }

  /// An entry shows either how long its launch takes, or the gap after what it follows. The other
  /// is taken to be the usual one.
  void fill_in_unseen_delays() {
    const auto usual = [](const std::vector<double>& seen) {
      return static_cast<float>(seen.empty() ? 0 : median(seen));
    };
    const float launch_seconds = usual(launches_seconds_);
    const float gap_seconds = std::min(usual(gaps_seconds_), launch_seconds);
    std::vector<std::size_t> next(streams_.size());
    for (const auto& [stream, was_idle] : unseen_) {
      Queued& entry = entries_of(stream)[next[stream]++];
      if (was_idle || entry.calls > 0) entry.gap_seconds = std::min(entry.gap_seconds, gap_seconds);
      if (!was_idle) entry.launch_seconds = std::min(entry.launch_seconds, launch_seconds);
    }
  }

  void add_launch(std::int32_t position, const GpuCall& call) {
    Event& event = own_.events[position];
    for (const GpuWork& work : works_of(times_, call)) {
      enqueue({.kind = work.kind, .site = work.site, .launch = position, .bytes = work.bytes}, call,
              &work);
      const float seconds = entries_of(call.stream).back().seconds;
      event.site = work.site;
      event.gpu_seconds += seconds;
      if (work.kind != Work::communication) continue;
      Counted& counted =
          recording_.totals
              .counted[Tally::unmodelled_communication][recording_.sites[work.site].function];
      counted = {counted.calls + 1, counted.seconds + seconds};
      recording_.totals.unmodelled_seconds += seconds;
    }
  }

  /// Returns how many calls go into the entry: those of a group that have the same stream.
  std::int32_t add_communication(std::int32_t position, const GpuCall& call) {
    const auto joins = [&](const Event& event) {
      return event.continues && event.buffer == Buffer::stream &&
             times_.calls[event.first_share].stream == call.stream;
    };
    const auto first = own_.events.begin() + position;
    const auto calls =
        static_cast<std::int32_t>(std::find_if_not(first + 1, own_.events.end(), joins) - first);
    const std::span works = works_of(times_, call);
    enqueue({.kind = Work::communication, .site = first->site, .launch = position, .calls = calls},
            call, works.empty() ? nullptr : &works.back());
    own_.places.push_back({first_stream_ + call.stream,
                           static_cast<std::int32_t>(entries_of(call.stream).size()) - 1});
    return calls;
  }

  /// A launch waits if it copies from or to pageable memory, or if the driver's queue is full.
  /// It is then taken to have waited for the last entry of its stream that ended while it lasted.
  void wait_as_observed(const GpuCall& call) {
    constexpr long backlog_of_a_full_queue = 256;
    constexpr std::int64_t long_call_nanoseconds = 100'000;
    const std::vector<std::int64_t>& ends = streams_[call.stream].end_nanoseconds;
    const std::span works = works_of(times_, call);
    const bool blocks = call.blocks || std::ranges::any_of(works, &GpuWork::blocks);
    const long ended =
        blocks && !works.empty() && works.back().kind == Work::to_host
            ? std::ssize(ends)
            : std::ranges::upper_bound(ends, call.returned_nanoseconds) - ends.begin();
    if (ended == 0 || ends[ended - 1] <= call.entered_nanoseconds) return;
    const bool returned_with_it =
        call.returned_nanoseconds - call.entered_nanoseconds > long_call_nanoseconds &&
        call.returned_nanoseconds - ends[ended - 1] < long_call_nanoseconds &&
        ended + std::ssize(works) <= std::ssize(ends);
    if (blocks || returned_with_it || std::ssize(ends) - ended >= backlog_of_a_full_queue)
      host_.awaited[call.stream] = static_cast<std::int32_t>(ended);
  }

  /// Returns how many events it has dealt with.
  std::int32_t add_call(std::int32_t position) {
    const Event& event = own_.events[position];
    const GpuCall& call = times_.calls[event.first_share];
    Waiter& stream = streams_[call.stream];
    const StreamKind::Order order = times_.streams[call.stream].order;
    if (order != StreamKind::nonblocking) {
      follow_streams(stream, call, [&](StreamKind::Order other) {
        return other != order && other != StreamKind::nonblocking;
      });
    }
    std::int32_t events = 1;
    if (event.operation == Operation::record_event) {
      events_[event.tag] = frontier_of(call.stream, call.entered_nanoseconds);
    } else if (event.operation == Operation::wait_for_event) {
      raise_to(stream.awaited, events_[event.tag]);
    } else if (event.operation == Operation::synchronize) {
      host_.awaited = event.tag != none ? events_[event.tag]
                                        : frontier_of(call.stream, call.entered_nanoseconds);
    } else if (event.operation == Operation::synchronize_gpu) {
      follow_streams(host_, call, [](StreamKind::Order) { return true; });
    } else {
      if (event.operation == Operation::launch) add_launch(position, call);
      if (event.operation != Operation::launch) events = add_communication(position, call);
      if (!event.continues) wait_as_observed(call);
    }
    end_call(position, events, call);
    return events;
  }

  void end_call(std::int32_t position, std::int32_t events, const GpuCall& call) {
    const auto first_place = static_cast<std::uint32_t>(own_.places.size());
    const std::int64_t free_nanoseconds =
        std::clamp(add_awaited(host_), call.entered_nanoseconds, call.returned_nanoseconds);
    for (Event& event : std::span(own_.events).subspan(position, events))
      std::tie(event.first_share, event.share_count) = std::pair(first_place, 0);
    own_.events[position].share_count = own_.places.size() - first_place;
    if (own_.events[position].continues) return;
    const auto next = std::find_if_not(own_.events.begin() + position + 1, own_.events.end() - 1,
                                       [](const Event& event) { return event.continues; });
    const float seconds =
        std::min(static_cast<float>(seconds_in(call.returned_nanoseconds - free_nanoseconds)),
                 next->in_mpi_seconds);
    next->in_mpi_seconds -= seconds;
    next->computing_seconds += seconds;
    recording_.totals.in_mpi_seconds -= seconds;
    recording_.totals.computing_seconds += seconds;
  }

  Recording& recording_;
  RecordedRank& own_;
  const GpuTimes& times_;
  /// By the rank's number for a GPU.
  std::vector<const TimeSlices*> slices_;
  const std::int32_t first_stream_ = static_cast<std::int32_t>(recording_.streams.size());
  std::vector<Waiter> streams_{times_.streams.size()};
  Waiter host_;
  std::unordered_map<std::int32_t, Frontier> events_;
  /// For each entry: its stream, and whether that was idle at its launch.
  std::vector<std::pair<std::int32_t, bool>> unseen_;
  std::vector<double> launches_seconds_;
  std::vector<double> gaps_seconds_;
};

using GpuKey = std::pair<std::string, std::string>;

std::map<GpuKey, TimeSlices> time_slices_of(std::span<const GpuTimes> by_rank) {
  std::map<GpuKey, std::vector<std::vector<GpuWork>>> works;
  for (const GpuTimes& times : by_rank) {
    std::vector<std::vector<GpuWork>> by_gpu(times.gpus.size());
    for (const GpuCall& call : times.calls) {
      std::ranges::copy(works_of(times, call),
                        std::back_inserter(by_gpu[times.streams[call.stream].gpu]));
    }
    for (std::size_t gpu = 0; gpu < by_gpu.size(); ++gpu) {
      if (!by_gpu[gpu].empty())
        works[{times.machine, times.gpus[gpu].address}].push_back(std::move(by_gpu[gpu]));
    }
  }
  std::map<GpuKey, TimeSlices> slices;
  for (const auto& [gpu, of_ranks] : works) {
    if (of_ranks.size() > 1) slices.emplace(gpu, TimeSlices(of_ranks));
  }
  return slices;
}

/// Otherwise a small file could ask for each kernel very many times.
void require_one_launch_each(const GpuTimes& times, const std::string& name) {
  std::vector<std::int64_t> launches;
  for (const GpuCall& call : times.calls) {
    if (call.launch != 0) launches.push_back(call.launch);
  }
  std::ranges::sort(launches);
  require(std::ranges::adjacent_find(launches) == launches.end(),
          "{} is damaged: two calls launch the same kernel; copy it or record it again", name);
}

}  // namespace

void add_streams(Recording& recording, std::span<GpuTimes> by_rank) {
  for (GpuTimes& times : by_rank) {
    require_one_launch_each(times, recording.name);
    std::ranges::sort(times.works, {}, [](const GpuWork& work) {
      return std::pair(work.launch, work.start_nanoseconds);
    });
  }
  std::map<GpuKey, TimeSlices> slices = time_slices_of(by_rank);
  recording.shares_gpus = !slices.empty();
  for (std::int32_t rank = 0; const GpuTimes& times : by_rank) {
    std::vector<const TimeSlices*> own;
    for (const Gpu& gpu : times.gpus) own.push_back(&slices[{times.machine, gpu.address}]);
    StreamBuilder(recording, rank++, times, std::move(own)).build();
  }
}

}  // namespace orrery::recording
