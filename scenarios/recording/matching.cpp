#include "scenarios/recording/matching.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <unordered_map>

#include "support/random.hpp"
#include "support/require.hpp"

namespace orrery::recording {
namespace {

/// Messages with the same communicator, sender, receiver and tag never overtake each other.
using Envelope = std::array<std::int32_t, 4>;

struct EnvelopeHash {
  std::size_t operator()(const Envelope& key) const {
    return hashed({long{key[0]} << 32 | key[3], long{key[1]} << 32 | key[2]});
  }
};

class Linker {
 public:
  Linker(const Recording& recording, double eager_bytes, Matching& matching)
      : recording_(recording), eager_bytes_(eager_bytes), matching_(matching) {}

  void link(std::int32_t rank) {
    const std::vector<Event>& events = recording_.ranks[rank].events;
    std::vector<std::int32_t>& links = matching_.links.emplace_back(events.size(), none);
    seats_.clear();
    for (std::int32_t position = 0; position < std::ssize(events); ++position) {
      const Event& event = events[position];
      if (is_collective(event.operation)) {
        links[position] = link_collective(rank, position, event);
      } else if (is_one_sided(event.operation)) {
        links[position] = static_cast<std::int32_t>(matching_.messages.size());
        matching_.messages.push_back({rank, position, event.peer, position});
      } else if (event.operation <= Operation::probe) {
        links[position] = link_message(rank, position, event);
      }
    }
  }

 private:
  struct Channel {
    std::vector<std::int32_t> messages;
    std::size_t sent = 0;
    std::size_t received = 0;
  };

  std::int32_t link_message(std::int32_t rank, std::int32_t position, const Event& event) {
    const bool sends = is_send(event.operation);
    const std::int32_t from = sends ? rank : event.peer;
    const std::int32_t to = sends ? event.peer : rank;
    Channel& channel = channels_[{event.communicator, from, to, event.tag}];
    std::size_t& next = sends ? channel.sent : channel.received;
    if (next == channel.messages.size()) {
      channel.messages.push_back(static_cast<std::int32_t>(matching_.messages.size()));
      matching_.messages.push_back({.from_rank = from, .to_rank = to});
    }
    const std::int32_t index = channel.messages[next];
    if (event.operation == Operation::probe) return index;
    ++next;
    MatchedMessage& message = matching_.messages[index];
    (sends ? message.send : message.receive) = position;
    message.has_handshake |=
        event.operation == Operation::synchronous_send ||
        (event.operation == Operation::send && static_cast<double>(event.bytes) > eager_bytes_);
    return index;
  }

  std::int32_t link_collective(std::int32_t rank, std::int32_t position, const Event& event) {
    const std::vector<long>& members = recording_.communicators[event.communicator];
    const auto [seat, is_new] = seats_.try_emplace(event.communicator);
    auto& [member, calls] = seat->second;
    if (is_new) member = std::ranges::find(members, rank) - members.begin();
    std::vector<std::pair<std::int32_t, std::int32_t>>& held = meetings_[event.communicator];
    if (calls == held.size()) {
      held.emplace_back(matching_.meetings.size(), member);
      matching_.meetings.push_back({event.communicator, std::vector(members.size(), none)});
    }
    const auto [index, first_member] = held[calls++];
    Meeting& meeting = matching_.meetings[index];
    meeting.events[member] = position;
    const Event& first =
        recording_.ranks[members[first_member]].events[meeting.events[first_member]];
    if (first.operation == event.operation && first.peer == event.peer) return index;
    throw InputError(
        fmt::format("{} is mismatched: in collective call {} of one communicator, rank {} has {} "
                    "and rank {} has "
                    "{}{}; record the program again",
                    recording_.name, calls, members[first_member], recording_.site_name(first.site),
                    rank, recording_.site_name(event.site),
                    first.operation == event.operation ? " with another root" : ""));
  }

  const Recording& recording_;
  double eager_bytes_;
  Matching& matching_;
  std::unordered_map<Envelope, Channel, EnvelopeHash> channels_;
  /// By communicator: each meeting, and the member that was linked to it first.
  std::unordered_map<std::int32_t, std::vector<std::pair<std::int32_t, std::int32_t>>> meetings_;
  /// By communicator: the rank's position in it, and its number of collective calls so far.
  std::unordered_map<std::int32_t, std::pair<std::size_t, std::size_t>> seats_;
};

/// Lets each rank run until it must wait for another.
class Sequencer {
 public:
  Sequencer(const Recording& recording, Matching& matching)
      : recording_(recording), matching_(matching), runnable_(recording.ranks.size()) {
    std::iota(runnable_.begin(), runnable_.end(), 0);
  }

  void run() {
    do {
      for (; !runnable_.empty(); runnable_.pop_front()) advance(runnable_.front());
    } while (buffer_a_send());
    std::vector<std::string> stuck;
    for (std::int32_t rank = 0; rank < recording_.rank_count(); ++rank) {
      if (!has_ended(rank)) stuck.push_back(stuck_in(rank));
    }
    require(stuck.empty(), "{} cannot complete, since {} of {} ranks are stuck: {}{}",
            recording_.name, stuck.size(), recording_.rank_count(), first_of(stuck),
            likely_cause());
  }

 private:
  const std::vector<Event>& events(long rank) const { return recording_.ranks[rank].events; }
  bool has_ended(long rank) const { return stages_[rank] == 2 * std::ssize(events(rank)); }
  bool has_started(long rank, std::int32_t event) const {
    return event != none && stages_[rank] > 2 * event;
  }
  std::int32_t awaited(std::int32_t rank) const {
    return awaited_by(events(rank)[stages_[rank] / 2], stages_[rank] / 2);
  }

  /// A rank that must advance before this rank's current event can end, or `none`.
  long blocker_of(std::int32_t rank) {
    const std::int32_t position = awaited(rank);
    const std::int32_t link = position == none ? none : matching_.links[rank][position];
    if (link == none) return none;
    const Operation operation = events(rank)[position].operation;
    if (is_one_sided(operation)) return none;
    if (is_collective(operation)) {
      const Meeting& meeting = matching_.meetings[link];
      const std::vector<long>& members = recording_.communicators[meeting.communicator];
      for (std::size_t& member = arrived_[link]; member < members.size(); ++member) {
        if (!has_started(members[member], meeting.events[member])) return members[member];
      }
      return none;
    }
    const MatchedMessage& message = matching_.messages[link];
    if (!is_send(operation))
      return has_started(message.from_rank, message.send) ? none : message.from_rank;
    return !message.has_handshake || has_started(message.to_rank, message.receive)
               ? none
               : message.to_rank;
  }

  void advance(std::int32_t rank) {
    const std::int32_t before = stages_[rank];
    long blocker = none;
    while (!has_ended(rank) && (stages_[rank] % 2 == 0 || (blocker = blocker_of(rank)) == none))
      ++stages_[rank];
    if (stages_[rank] > before) {
      matching_.turns.push_back({rank, stages_[rank]});
      runnable_.insert(runnable_.end(), waiters_[rank].begin(), waiters_[rank].end());
      waiters_[rank].clear();
    }
    if (blocker != none) waiters_[blocker].push_back(rank);
  }

  /// The recorded run did end, so its MPI must have buffered one of the sends that now wait.
  bool buffer_a_send() {
    for (std::int32_t rank = 0; rank < recording_.rank_count(); ++rank) {
      if (has_ended(rank) || events(rank)[awaited(rank)].operation != Operation::send) continue;
      MatchedMessage& message = matching_.messages[matching_.links[rank][awaited(rank)]];
      // A call that is not modelled may have received it.
      if (message.receive == none && !has(Tally::unmodelled_communication)) continue;
      message.has_handshake = false;
      matching_.buffered_messages += message.receive == none ? 0 : 1;
      std::erase(waiters_[message.to_rank], rank);
      runnable_.push_back(rank);
      return true;
    }
    return false;
  }

  bool has(Tally::Kind kind) const { return !recording_.totals.counted[kind].empty(); }

  std::string likely_cause() const {
    if (has(Tally::unordered))
      return ". The program is not at fault: several threads called MPI at once, and format 1 does "
             "not say in which order they started; record it again";
    if (!has(Tally::unmodelled_communication)) return "";
    return ". Their partners may be among the calls that are not modelled: " +
           recording_.calls_in_words({Tally::unmodelled_communication});
  }

  std::string stuck_in(std::int32_t rank) {
    const Event& event = events(rank)[stages_[rank] / 2];
    const Event& cause = events(rank)[awaited(rank)];
    const std::string partner =
        is_collective(cause.operation)
            ? fmt::format("rank {} to join", blocker_of(rank))
            : fmt::format("rank {} to {} tag {}", cause.peer,
                          is_send(cause.operation) ? "receive" : "send", cause.tag);
    return fmt::format("rank {} waits in {} for {}", rank, recording_.site_name(event.site),
                       partner);
  }

  const Recording& recording_;
  Matching& matching_;
  std::deque<std::int32_t> runnable_;
  std::vector<std::int32_t> stages_ = std::vector<std::int32_t>(recording_.ranks.size());
  std::vector<std::vector<std::int32_t>> waiters_{recording_.ranks.size()};
  /// By meeting: how many members, counted from the first, are known to have arrived.
  std::vector<std::size_t> arrived_ = std::vector<std::size_t>(matching_.meetings.size());
};

}  // namespace

Matching match(const Recording& recording, double eager_bytes) {
  Matching matching;
  Linker linker(recording, eager_bytes, matching);
  for (std::int32_t rank = 0; rank < recording.rank_count(); ++rank) linker.link(rank);
  Sequencer(recording, matching).run();
  matching.unreceived_messages = std::ranges::count_if(matching.messages, [](const auto& message) {
    return message.send != none && message.receive == none;
  });
  return matching;
}

}  // namespace orrery::recording
