#pragma once

#include "scenarios/recording/recording.hpp"

namespace orrery::recording {

/// A one-sided transfer is one too, from its origin, whose event is both `send` and `receive`.
struct MatchedMessage {
  std::int32_t from_rank = none;
  std::int32_t send = none;
  std::int32_t to_rank = none;
  std::int32_t receive = none;
  /// Whether it uses rendezvous: the send cannot complete before the receive is posted.
  bool has_handshake = false;
};

/// One collective operation: the matching calls of all members of the communicator.
struct Meeting {
  std::int32_t communicator = 0;
  /// Each member's event; `none` for a member that never makes the call.
  std::vector<std::int32_t> events{};
};

/// The advance of a rank through its events, or of a stream through its entries. Each of those has
/// two stages: it starts, and then it ends, which may have to wait for others.
struct Turn {
  /// A rank, or the number of ranks plus that of a stream.
  std::int32_t lane = 0;
  /// The total number of stages that the lane has passed after this turn.
  std::int32_t stages = 0;
};

/// Which calls match, and an order in which all can complete. That order is valid on any platform.
struct Matching {
  std::vector<MatchedMessage> messages;
  std::vector<Meeting> meetings;
  /// By rank and event: the index of the event's message or meeting.
  std::vector<std::vector<std::int32_t>> links;
  std::vector<Turn> turns;
  /// The number of long messages that the program relies on MPI to buffer.
  long buffered_messages = 0;
  long unreceived_messages = 0;
};

/// The event whose message or meeting must be done before this one ends, or none.
inline std::int32_t awaited_by(const Event& event, std::int32_t position) {
  if (event.operation == Operation::wait) return event.request;
  return event.request == none && !event.uses_stream() ? position : none;
}

/// Messages of more than `eager_bytes` use rendezvous, unless the program would then deadlock.
/// Throws InputError with the ranks and calls that are stuck, or that disagree.
Matching match(const Recording& recording, double eager_bytes);

}  // namespace orrery::recording
