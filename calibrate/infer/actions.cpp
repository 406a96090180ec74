#include "calibrate/infer/actions.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "scenarios/recording/matching.hpp"

namespace orrery::calibrate::infer {
namespace {

using recording::Event;

/// When each event starts if only computing takes time.
std::vector<std::vector<double>> ideal_starts(const Recording& recording) {
  const recording::Matching matching = match(recording, std::numeric_limits<double>::infinity());
  std::vector<std::vector<double>> starts(recording.ranks.size());
  std::vector<double> now(recording.ranks.size());
  std::vector<std::int32_t> stages(recording.ranks.size());
  std::vector<double> meeting_seconds(matching.meetings.size());
  for (const auto [rank, last_stage] : matching.turns) {
    const std::vector<Event>& events = recording.ranks[rank].events;
    for (std::int32_t& stage = stages[rank]; stage < last_stage; ++stage) {
      const bool ends = stage % 2 == 1;
      const std::int32_t position = ends ? awaited_by(events[stage / 2], stage / 2) : stage / 2;
      if (!ends) starts[rank].push_back(now[rank] += events[position].computing_seconds);
      const std::int32_t link = position == none ? none : matching.links[rank][position];
      if (link == none) continue;
      if (is_collective(events[position].operation)) {
        meeting_seconds[link] = std::max(meeting_seconds[link], ends ? 0 : now[rank]);
        now[rank] = std::max(now[rank], ends ? meeting_seconds[link] : 0);
      } else if (ends && !is_send(events[position].operation)) {
        const recording::MatchedMessage& message = matching.messages[link];
        now[rank] = std::max(now[rank], starts[message.from_rank][message.send]);
      }
    }
  }
  return starts;
}

Actions actions_of(const Recording& recording, long rank, std::span<const double> ideal_seconds) {
  const recording::RecordedRank& own = recording.ranks[rank];
  Actions actions;
  Action next;
  double wall_seconds = 0;
  // The event of the last action, until the rank waits for it.
  std::int32_t in_flight = none;
  for (std::int32_t position = 0; position < std::ssize(own.events); ++position) {
    const Event& event = own.events[position];
    wall_seconds += event.computing_seconds + event.in_mpi_seconds;
    next.before_seconds += event.computing_seconds;
    const auto add = [&](Operation operation, std::int32_t peer, std::int64_t bytes) {
      if (peer == rank) return;
      actions.push_back({operation, event.site, event.communicator, peer,
                         static_cast<double>(bytes), next.before_seconds, 0, wall_seconds,
                         ideal_seconds[position], next.follows_wait});
      next = {};
      in_flight = event.request == none ? none : position;
    };
    if (is_send(event.operation)) {
      add(Operation::send, event.peer, event.bytes);
    } else if (event.operation == Operation::exchange) {
      for (const recording::Share& share : own.shares_of(event))
        add(Operation::send, share.peer, share.bytes);
    } else if (is_collective(event.operation)) {
      if (recording.communicators[event.communicator].size() > 1)
        add(event.operation, none, event.bytes);
    } else if (event.request == none || event.operation == Operation::wait) {
      if (in_flight != none) actions.back().hidden_seconds += std::exchange(next.before_seconds, 0);
      if (event.request == in_flight) in_flight = none;
      next.follows_wait = true;
    }
  }
  return actions;
}

}  // namespace

std::vector<Actions> actions_of(const Recording& recording) {
  const std::vector<std::vector<double>> starts = ideal_starts(recording);
  std::vector<Actions> all;
  for (long rank = 0; rank < recording.rank_count(); ++rank)
    all.push_back(actions_of(recording, rank, starts[rank]));
  return all;
}

}  // namespace orrery::calibrate::infer
