#include "scenarios/recording/matching.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <ranges>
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

/// Lets each rank and each stream run until it must wait for another.
class Sequencer {
 public:
  Sequencer(const Recording& recording, Matching& matching)
      : recording_(recording), matching_(matching), runnable_(lanes_) {
    std::iota(runnable_.begin(), runnable_.end(), 0);
  }

  void run() {
    do {
      for (; !runnable_.empty(); runnable_.pop_front()) advance(runnable_.front());
    } while (buffer_a_send());
    std::map<std::int32_t, std::string> by_rank;
    for (std::int32_t lane = 0; lane < lanes_; ++lane) {
      if (!has_ended(lane) && hold_of(lane).position != none)
        by_rank[rank_of(lane)] = stuck_in(lane);
    }
    std::vector<std::string> stuck;
    for (auto& [rank, text] : by_rank) stuck.push_back(std::move(text));
    require(std::ranges::all_of(std::views::iota(0, lanes_),
                                [&](auto lane) { return has_ended(lane); }),
            "{} cannot complete, since {} of {} ranks are stuck: {}{}", recording_.name,
            stuck.size(), ranks_, first_of(stuck), likely_cause());
  }

 private:
  /// The lane that must advance before another can, and the event whose partner it has.
  struct Hold {
    std::int32_t lane = none;
    std::int32_t position = none;
  };

  const std::vector<Event>& events(long rank) const { return recording_.ranks[rank].events; }
  const Stream& stream_of(std::int32_t lane) const { return recording_.streams[lane - ranks_]; }
  std::int32_t rank_of(std::int32_t lane) const {
    return lane < ranks_ ? lane : stream_of(lane).rank;
  }
  bool has_ended(std::int32_t lane) const {
    return stages_[lane] ==
           2 * (lane < ranks_ ? std::ssize(events(lane)) : std::ssize(stream_of(lane).entries));
  }

  /// The lane that has yet to start that event's message or collective, or `none`.
  std::int32_t unstarted(long rank, std::int32_t position) const {
    auto lane = static_cast<std::int32_t>(rank);
    if (position == none) return lane;
    if (const Event& event = events(rank)[position]; event.uses_stream()) {
      const Place place = recording_.ranks[rank].place_of(event);
      std::tie(lane, position) = std::pair(ranks_ + place.stream, place.entry);
    }
    return stages_[lane] > 2 * position ? none : lane;
  }

  std::int32_t unended(std::span<const Place> places) const {
    for (const auto [stream, entry] : places) {
      if (stages_[ranks_ + stream] < 2 * (entry + 1)) return ranks_ + stream;
    }
    return none;
  }

  /// A lane that must advance before that event's message or collective can end, or `none`.
  std::int32_t partner_of(std::int32_t rank, std::int32_t position) {
    const std::int32_t link = position == none ? none : matching_.links[rank][position];
    if (link == none) return none;
    const Operation operation = events(rank)[position].operation;
    if (is_one_sided(operation)) return none;
    if (is_collective(operation)) {
      const Meeting& meeting = matching_.meetings[link];
      const std::vector<long>& members = recording_.communicators[meeting.communicator];
      for (std::size_t& member = arrived_[link]; member < members.size(); ++member) {
        if (const std::int32_t lane = unstarted(members[member], meeting.events[member]);
            lane != none)
          return lane;
      }
      return none;
    }
    const MatchedMessage& message = matching_.messages[link];
    if (!is_send(operation)) return unstarted(message.from_rank, message.send);
    return message.has_handshake ? unstarted(message.to_rank, message.receive) : none;
  }

  Hold hold_of(std::int32_t lane) {
    const std::int32_t rank = rank_of(lane);
    const std::int32_t current = stages_[lane] / 2;
    const bool starts = stages_[lane] % 2 == 0;
    if (lane < ranks_) {
      if (starts) return {};
      const Event& event = events(rank)[current];
      if (event.uses_stream()) return {unended(recording_.ranks[rank].awaited_by(event))};
      const std::int32_t position = awaited_by(event, current);
      return {partner_of(rank, position), position};
    }
    const Queued& entry = stream_of(lane).entries[current];
    if (starts)
      return {stages_[rank] > 2 * entry.launch ? unended(recording_.ranks[rank].awaited_by(entry))
                                               : rank};
    for (std::int32_t position = entry.launch; position < entry.launch + entry.calls; ++position) {
      if (const std::int32_t partner = partner_of(rank, position); partner != none)
        return {partner, position};
    }
    return {};
  }

  void advance(std::int32_t lane) {
    const std::int32_t before = stages_[lane];
    std::int32_t blocker = none;
    while (!has_ended(lane) && (blocker = hold_of(lane).lane) == none) ++stages_[lane];
    if (stages_[lane] > before) {
      matching_.turns.push_back({lane, stages_[lane]});
      runnable_.insert(runnable_.end(), waiters_[lane].begin(), waiters_[lane].end());
      waiters_[lane].clear();
    }
    if (blocker != none) waiters_[blocker].push_back(lane);
  }

  /// The recorded run did end, so its library must have buffered one of the sends that now wait.
  bool buffer_a_send() {
    for (std::int32_t lane = 0; lane < lanes_; ++lane) {
      const auto [blocker, position] = has_ended(lane) ? Hold() : hold_of(lane);
      if (position == none || events(rank_of(lane))[position].operation != Operation::send)
        continue;
      MatchedMessage& message = matching_.messages[matching_.links[rank_of(lane)][position]];
      // A call that is not modelled may have received it.
      if (message.receive == none && !has(Tally::unmodelled_communication)) continue;
      message.has_handshake = false;
      matching_.buffered_messages += message.receive == none || lane >= ranks_ ? 0 : 1;
      std::erase(waiters_[blocker], lane);
      runnable_.push_back(lane);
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

  std::string stuck_in(std::int32_t lane) {
    const std::int32_t rank = rank_of(lane);
    const auto [blocker, position] = hold_of(lane);
    const Event& cause = events(rank)[position];
    const Event& event = lane < ranks_ ? events(rank)[stages_[lane] / 2] : cause;
    const std::string partner =
        is_collective(cause.operation)
            ? fmt::format("rank {} to join", rank_of(blocker))
            : fmt::format("rank {} to {} tag {}", cause.peer,
                          is_send(cause.operation) ? "receive" : "send", cause.tag);
    return fmt::format("rank {} waits in {} for {}", rank, recording_.site_name(event.site),
                       partner);
  }

  const Recording& recording_;
  Matching& matching_;
  const std::int32_t ranks_ = static_cast<std::int32_t>(recording_.ranks.size());
  const std::int32_t lanes_ = ranks_ + static_cast<std::int32_t>(recording_.streams.size());
  std::deque<std::int32_t> runnable_;
  std::vector<std::int32_t> stages_ = std::vector<std::int32_t>(lanes_);
  std::vector<std::vector<std::int32_t>> waiters_ = std::vector<std::vector<std::int32_t>>(lanes_);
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
