#include "calibrate/infer/actions.hpp"

#include <utility>

namespace orrery::calibrate::infer {
namespace {

using recording::Event;

Actions actions_of(const Recording& recording, long rank) {
  const recording::RecordedRank& own = recording.ranks[rank];
  Actions actions;
  Action next;
  // The event of the last action, until the rank waits for it.
  std::int32_t in_flight = none;
  for (std::int32_t position = 0; position < std::ssize(own.events); ++position) {
    const Event& event = own.events[position];
    next.before_seconds += event.own_seconds();
    const auto add = [&](Operation operation, std::int32_t peer, std::int64_t bytes) {
      if (peer == rank) return;
      if (in_flight != none && !actions.back().is_message()) {
        actions.back().hidden_seconds += std::exchange(next.before_seconds, 0);
        actions.back().outlasts = true;
      }
      actions.push_back({operation, event.site, event.communicator, peer,
                         static_cast<double>(bytes), next.before_seconds, 0, position,
                         next.follows_wait});
      next = {};
      in_flight = event.request == none ? none : position;
    };
    if (is_send(event.operation) || is_one_sided(event.operation)) {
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
  std::vector<Actions> all;
  for (long rank = 0; rank < recording.rank_count(); ++rank)
    all.push_back(actions_of(recording, rank));
  return all;
}

}  // namespace orrery::calibrate::infer
