#include "calibrate/infer/chains.hpp"

#include <algorithm>
#include <map>

#include "calibrate/infer/patterns.hpp"

namespace orrery::calibrate::infer {
namespace {

using recording::Event;
using recording::Matching;

/// Visits the start of every event, and the end of every transfer, in an order that can happen.
template <class Start, class End>
void walk(const Recording& recording, const Matching& matching, const Start& start,
          const End& end) {
  std::vector<std::int32_t> stages(recording.ranks.size());
  for (const auto [rank, last_stage] : matching.turns) {
    const std::vector<Event>& events = recording.ranks[rank].events;
    for (std::int32_t& stage = stages[rank]; stage < last_stage; ++stage) {
      const bool ends = stage % 2 == 1;
      const std::int32_t position = ends ? awaited_by(events[stage / 2], stage / 2) : stage / 2;
      if (position == none) continue;
      const std::int32_t link = matching.links[rank][position];
      if (!ends) start(rank, position, events[position], link);
      if (ends && link != none) end(rank, position, events[position], link);
    }
  }
}

bool spreads_from_root(const Event& event) {
  return event.operation == Operation::bcast || event.operation == Operation::scatter;
}

/// Whether the others wait for this member of a collective, and whether it waits for them.
bool is_awaited(long rank, const Event& event) {
  return !spreads_from_root(event) || event.peer == rank;
}
bool waits(long rank, const Event& event) {
  return event.peer == none || spreads_from_root(event) != (event.peer == rank);
}

void raise_to(Chains& chains, const Chains& other) {
  for (const auto length : chain_lengths) chains.*length = std::max(chains.*length, other.*length);
}

Chains operator+(Chains chains, const Chains& more) {
  for (const auto length : chain_lengths) chains.*length += more.*length;
  return chains;
}

/// What a collective call takes of one member's time.
class CollectiveChains {
 public:
  explicit CollectiveChains(const Recording& recording) : recording_(recording) {}

  Chains of(long rank, const Event& event) {
    if (event.operation == Operation::exchange) {
      Chains chains{1};
      for (const auto [peer, bytes] : recording_.ranks[rank].shares_of(event))
        chains = chains +
                 Chains{0, peer == rank ? 0.0 : 1, peer == rank ? 0 : static_cast<double>(bytes)};
      return chains;
    }
    const long members = std::ssize(recording_.communicators[event.communicator]);
    const auto [known, is_new] = known_.try_emplace({event.operation, members, event.bytes});
    if (is_new && members > 1) known->second = of_busiest_member(event, members);
    return known->second;
  }

 private:
  Chains of_busiest_member(const Event& event, long members) const {
    std::vector<Chains> sent(members);
    std::vector<Chains> received(members);
    Chains busiest;
    const CollectiveForm form = form_of_all(event.operation);
    busiest.rounds = static_cast<double>(for_each_message(
        form, members, event.bytes, recording_.library, [&](long from, long to, long bytes) {
          for (Chains* own : {&sent[from], &received[to]})
            raise_to(busiest, *own = *own + Chains{0, 1, static_cast<double>(bytes)});
        }));
    return busiest;
  }

  const Recording& recording_;
  std::map<std::tuple<Operation, long, std::int64_t>, Chains> known_;
};

}  // namespace

std::vector<std::vector<double>> ideal_starts(const Recording& recording,
                                              const Matching& matching) {
  std::vector<std::vector<double>> starts(recording.ranks.size());
  std::vector<double> now(recording.ranks.size());
  std::vector<double> meeting_seconds(matching.meetings.size());
  walk(
      recording, matching,
      [&](long rank, std::int32_t, const Event& event, std::int32_t link) {
        starts[rank].push_back(now[rank] += event.own_seconds());
        if (is_collective(event.operation) && is_awaited(rank, event))
          meeting_seconds[link] = std::max(meeting_seconds[link], now[rank]);
      },
      [&](long rank, std::int32_t, const Event& event, std::int32_t link) {
        if (is_collective(event.operation)) {
          if (waits(rank, event)) now[rank] = std::max(now[rank], meeting_seconds[link]);
        } else if (!is_send(event.operation)) {
          const recording::MatchedMessage& message = matching.messages[link];
          now[rank] = std::max(now[rank], starts[message.from_rank][message.send]);
        }
      });
  return starts;
}

Chains chains_of(const Recording& recording, const Matching& matching,
                 const std::function<bool(long, std::int32_t)>& counts) {
  /// A rank's own clock, and those of its two links.
  struct Clocks {
    Chains now, out, in;
  };
  struct Flight {
    Chains posted, sent, size;
  };
  std::vector<Clocks> clocks(recording.ranks.size());
  std::vector<Flight> flights(matching.messages.size());
  std::vector<Chains> meetings(matching.meetings.size());
  CollectiveChains collectives(recording);
  const auto start = [&](long rank, std::int32_t position, const Event& event, std::int32_t link) {
    Clocks& own = clocks[rank];
    if (is_collective(event.operation)) {
      const Chains done = counts(rank, position) ? own.now + collectives.of(rank, event) : own.now;
      if (is_awaited(rank, event)) raise_to(meetings[link], done);
      // A root goes on once it has sent.
      if (spreads_from_root(event) && event.peer == rank)
        own.now = {own.now.rounds, done.messages, done.bytes};
    } else if (is_send(event.operation) || is_one_sided(event.operation)) {
      Flight& flight = flights[link] = {own.now, own.now, {}};
      if (event.peer == rank || !counts(rank, position)) return;
      flight.size = {0, 1, static_cast<double>(event.bytes)};
      raise_to(own.out, own.now);
      flight.sent = own.out = own.out + flight.size;
      flight.sent.rounds = own.now.rounds + 1;
    }
  };
  const auto end = [&](long rank, std::int32_t, const Event& event, std::int32_t link) {
    Clocks& own = clocks[rank];
    if (is_collective(event.operation) && waits(rank, event)) raise_to(own.now, meetings[link]);
    if (is_collective(event.operation) || is_send(event.operation)) return;
    const Flight& flight = flights[link];
    raise_to(own.now, flight.sent);
    if (event.operation != Operation::receive || flight.size.messages == 0) return;
    raise_to(own.in, flight.posted);
    raise_to(own.now, own.in = own.in + flight.size);
  };
  walk(recording, matching, start, end);
  Chains longest;
  for (const Clocks& own : clocks) raise_to(longest, own.now);
  return longest;
}

}  // namespace orrery::calibrate::infer
