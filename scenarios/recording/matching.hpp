#pragma once

#include "scenarios/recording/recording.hpp"

namespace orrery::recording {

struct MatchedMessage {
  std::int32_t from_rank = none;
  std::int32_t send = none;
  std::int32_t to_rank = none;
  std::int32_t receive = none;
  /// Its sender cannot go on before the receive is posted.
  bool has_handshake = false;
};

/// One collective call of all its members.
struct Meeting {
  std::int32_t communicator = 0;
  /// By member; none for one that never makes the call.
  std::vector<std::int32_t> events{};
};

/// Each event has two stages: it starts, and then it ends, which may have to wait for others.
struct Turn {
  std::int32_t rank = 0;
  /// The stages that the rank has passed afterwards.
  std::int32_t stages = 0;
};

/// Which calls belong together, and an order in which all can be done. It holds on any platform.
struct Matching {
  std::vector<MatchedMessage> messages;
  std::vector<Meeting> meetings;
  /// By rank and event: its message or meeting.
  std::vector<std::vector<std::int32_t>> links;
  std::vector<Turn> turns;
  /// Long messages that the program relies on MPI to buffer.
  long buffered_messages = 0;
  long unreceived_messages = 0;
};

/// The event whose message or meeting must be done before this one ends, or none.
inline std::int32_t awaited_by(const Event& event, std::int32_t position) {
  if (event.operation == Operation::wait) return event.request;
  return event.request == none ? position : none;
}

/// Messages of more than `eager_bytes` have a handshake, unless the program would then deadlock.
/// Throws InputError with the ranks and calls that are stuck, or that disagree.
Matching match(const Recording& recording, double eager_bytes);

}  // namespace orrery::recording
