#include "calibrate/infer/flat.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace orrery::calibrate::infer {
namespace {

using recording::Event;
using recording::none;
using recording::Operation;
using recording::Place;
using recording::Queued;

bool is_transfer(const Event& event) {
  return event.operation <= Operation::receive || is_collective(event.operation) ||
         is_one_sided(event.operation);
}

/// The earliest and the latest times of one rank's events and entries, as in a project's plan.
class Slack {
 public:
  Slack(const recording::Recording& recording, std::int32_t rank)
      : recording_(recording), own_(recording.ranks[rank]), events_(own_.events.size()) {
    for (std::int32_t stream = 0; stream < std::ssize(recording.streams); ++stream) {
      if (recording.streams[stream].rank != rank) continue;
      const auto count = static_cast<std::int32_t>(recording.streams[stream].entries.size());
      entries_[stream].resize(count);
      for (std::int32_t entry = 0; entry < count; ++entry) in_order_.push_back({stream, entry});
    }
    std::ranges::stable_sort(in_order_, {}, [&](Place place) { return entry_at(place).launch; });
  }

  struct Times {
    double earliest_start = 0;
    double earliest_end = 0;
    double latest_end = std::numeric_limits<double>::infinity();
  };

  const Times& of(std::int32_t position) {
    const Event& event = own_.events[position];
    return event.buffer == recording::Buffer::stream ? at(own_.place_of(event)) : events_[position];
  }

  /// Returns the rank's whole time.
  double go_forward() {
    double seconds = 0;
    double last_seconds = 0;
    auto next = in_order_.begin();
    for (std::int32_t position = 0; const Event& event : own_.events) {
      events_[position].earliest_start = seconds += event.own_seconds();
      for (; next != in_order_.end() && entry_at(*next).launch == position; ++next) {
        const Queued& entry = entry_at(*next);
        double start = seconds + entry.launch_seconds;
        for_each_before(*next, [&](const Times& before) {
          start = std::max(start, before.earliest_end + entry.gap_seconds);
        });
        at(*next) = {start, start + entry.seconds};
        last_seconds = std::max(last_seconds, start + entry.seconds);
      }
      for (const Place place : own_.awaited_by(event))
        seconds = std::max(seconds, at(place).earliest_end);
      ++position;
    }
    return std::max(seconds, last_seconds);
  }

  /// The events that are `pinned` start at their earliest.
  void go_back(double rank_seconds, const std::vector<bool>& pinned) {
    const auto lower = [](double& seconds, double limit) { seconds = std::min(seconds, limit); };
    double seconds = rank_seconds;
    auto next = in_order_.rbegin();
    for (auto position = static_cast<std::int32_t>(events_.size()); position-- > 0;) {
      const Event& event = own_.events[position];
      events_[position].latest_end = seconds;
      for (const Place place : own_.awaited_by(event)) lower(at(place).latest_end, seconds);
      for (; next != in_order_.rend() && entry_at(*next).launch == position; ++next) {
        const Queued& entry = entry_at(*next);
        Times& times = at(*next);
        lower(times.latest_end, rank_seconds);
        const double start =
            pinned[position] ? times.earliest_start : times.latest_end - entry.seconds;
        for_each_before(
            *next, [&](Times& before) { lower(before.latest_end, start - entry.gap_seconds); });
        lower(seconds, start - entry.launch_seconds);
      }
      if (pinned[position] && !event.uses_stream()) seconds = events_[position].earliest_start;
      seconds -= event.own_seconds();
    }
  }

 private:
  const Queued& entry_at(Place place) const {
    return recording_.streams[place.stream].entries[place.entry];
  }
  Times& at(Place place) { return entries_[place.stream][place.entry]; }

  template <class Visit>
  void for_each_before(Place place, const Visit& visit) {
    if (place.entry > 0) visit(at({place.stream, place.entry - 1}));
    for (const Place awaited : own_.awaited_by(entry_at(place))) visit(at(awaited));
  }

  const recording::Recording& recording_;
  const recording::RecordedRank& own_;
  std::vector<Times> events_;
  std::map<std::int32_t, std::vector<Times>> entries_;
  std::vector<Place> in_order_;
};

}  // namespace

Flights flights_of(const recording::Recording& recording, std::int32_t rank,
                   const recording::RankLoop& loop) {
  const recording::RecordedRank& own = recording.ranks[rank];
  Flights flights;
  std::vector<bool> pinned(own.events.size());
  long last_step = none;
  for (std::int32_t position = 0; const Event& event : own.events) {
    if (is_transfer(event)) {
      std::int32_t waiter = event.request == none ? position : none;
      if (event.uses_stream()) {
        const Place place = own.place_of(event);
        const Queued& entry = recording.streams[place.stream].entries[place.entry];
        waiter = entry.launch + entry.calls - 1;
      }
      flights.all.push_back({position, waiter});
      pinned[position] = std::exchange(last_step, loop.step_of(position)) != loop.step_of(position);
    } else if (event.operation == Operation::wait && is_transfer(own.events[event.request])) {
      std::ranges::lower_bound(flights.all, event.request, {}, &Flight::event)->waiter = position;
    }
    ++position;
  }
  Slack slack(recording, rank);
  flights.rank_seconds = slack.go_forward();
  slack.go_back(flights.rank_seconds, pinned);
  for (Flight& flight : flights.all) {
    flight.start_seconds = slack.of(flight.event).earliest_start;
    flight.end_seconds = std::max(flight.start_seconds,
                                  flight.waiter == none ? 0 : slack.of(flight.waiter).latest_end);
  }
  return flights;
}

recording::RecordedRank rank_with(const Flights& flights, const recording::RecordedRank& recorded) {
  // Times that differ only by rounding must not change the program's order.
  constexpr double ticks_a_second = 1e8;
  std::vector<std::tuple<long, std::int32_t, bool, std::size_t>> moments;
  for (std::size_t index = 0; const auto [event, waiter, start, end] : flights.all) {
    const long start_ticks = std::lround(start * ticks_a_second);
    moments.emplace_back(start_ticks, event, false, index);
    if (waiter != none)
      moments.emplace_back(std::max(start_ticks, std::lround(end * ticks_a_second) - 1), waiter,
                           true, index);
    ++index;
  }
  std::ranges::sort(moments);
  recording::RecordedRank rank{{}, recorded.shares};
  std::vector<std::int32_t> positions(flights.all.size());
  double seconds = 0;
  const auto add = [&](Event event, double at_seconds) {
    event.computing_seconds =
        static_cast<float>(std::max(at_seconds - std::exchange(seconds, at_seconds), 0.0));
    rank.events.push_back(event);
  };
  for (const auto& [ticks, order, is_end, index] : moments) {
    const Event& like = recorded.events[flights.all[index].event];
    Event event{static_cast<const recording::Call&>(like)};
    event.buffer = recording::Buffer::host;
    if (is_end) {
      event = {{.operation = Operation::wait,
                .continues = true,
                .site = like.site,
                .request = positions[index]}};
    } else {
      event.request = positions[index] = static_cast<std::int32_t>(rank.events.size());
      if (!like.uses_stream())
        std::tie(event.first_share, event.share_count) =
            std::tie(like.first_share, like.share_count);
    }
    add(event, static_cast<double>(ticks) / ticks_a_second);
  }
  add({{.operation = Operation::finalize, .site = recorded.events.back().site}},
      flights.rank_seconds);
  return rank;
}

recording::Recording outline_of(const recording::Recording& recording) {
  double stream_bytes = 0;
  double other_bytes = 0;
  for (const Event& event : recording.ranks.front().events) {
    if (is_collective(event.operation))
      (event.uses_stream() ? stream_bytes : other_bytes) += static_cast<double>(event.bytes);
  }
  return {.name = recording.name,
          .manifest = recording.manifest,
          .library = stream_bytes > other_bytes ? recording.stream_library : recording.library,
          .version = recording.version,
          // The time of ranks that shared a GPU is no measurement of a run either.
          .clock = recording.shares_gpus ? recording::Clock::thread : recording.clock,
          .machines = recording.machines,
          .sites = recording.sites,
          .totals = recording.totals};
}

void add_rank(recording::Recording& flat, recording::RecordedRank rank) {
  if (flat.ranks.empty())
    flat.totals.computing_seconds = flat.totals.in_mpi_seconds = flat.totals.unmodelled_seconds =
        flat.totals.core_seconds = 0;
  for (const Event& event : rank.events) flat.totals.computing_seconds += event.computing_seconds;
  flat.ranks.push_back(std::move(rank));
}

recording::Recording flattened(const recording::Recording& recording) {
  const std::optional<recording::Loop> loop = find_loop(recording);
  recording::Recording flat = outline_of(recording);
  flat.communicators = recording.communicators;
  // Only its kernels may have shown what a step is.
  if (loop && !loop->iterations && recording.totals.messages == 0)
    flat.manifest.sizes.try_emplace("steps", loop->steps);
  for (std::int32_t rank = 0; rank < recording.rank_count(); ++rank)
    add_rank(flat, rank_with(flights_of(recording, rank,
                                        loop ? loop->ranks[rank] : recording::RankLoop()),
                             recording.ranks[rank]));
  return flat;
}

}  // namespace orrery::calibrate::infer
