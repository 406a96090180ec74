#include "scenarios/collectives/shifts.hpp"

#include <bit>

namespace orrery::scenarios {
namespace {

struct Shifted {
  long distance;
  Piece piece;
  bool combines = false;
};

/// `message(round, sender)` gives a Shifted.
template <class Message>
Phase shifting(long members, Phase::Order order, const Message& message) {
  const long rounds =
      order == Phase::distinct ? std::bit_width<unsigned long>(members - 1) : members - 1;
  return {.rounds = rounds,
          .deliveries =
              [=](long round, long /*segment*/, Range senders, const Deliver& deliver) {
                for (long from = senders.first; from < senders.end; ++from) {
                  const Shifted sent = message(round, from);
                  deliver({from, (from + sent.distance + members) % members, sent.piece,
                           sent.combines});
                }
              },
          .order = order,
          .symmetry = Phase::shift};
}

long farthest_distance(long members) {
  return static_cast<long>(std::bit_floor<unsigned long>(members - 1));
}

/// The blocks that cross this distance in PAT: from `first` on, twice the distance apart.
Piece aggregated(const Blocks& blocks, long first, long distance) {
  const long part = blocks.length() / blocks.count();
  return {blocks.from(first, blocks.count() - distance).range, part, 2 * distance * part};
}

}  // namespace

Phase allgather_round_a_ring(const Blocks& blocks, long offset) {
  return shifting(blocks.count(), Phase::ring, [=](long round, long from) {
    return Shifted{1, blocks.from(from + offset - round)};
  });
}

Phase allgather_by_bruck(const Blocks& blocks) {
  return shifting(blocks.count(), Phase::distinct, [=](long round, long from) {
    const long held = 1L << round;
    return Shifted{-held, blocks.from(from, std::min(held, blocks.count() - held))};
  });
}

Phase allgather_by_pat(const Blocks& blocks) {
  if (!blocks.are_equal()) return allgather_by_bruck(blocks);
  return shifting(blocks.count(), Phase::distinct, [=](long round, long from) {
    const long distance = farthest_distance(blocks.count()) >> round;
    return Shifted{-distance, aggregated(blocks, from, distance)};
  });
}

Phase allgather_at_once(const Blocks& blocks) {
  return shifting(blocks.count(), Phase::at_once,
                  [=](long round, long from) { return Shifted{round + 1, blocks.from(from)}; });
}

Phase reduce_scatter_round_a_ring(const Blocks& blocks, long offset) {
  return shifting(blocks.count(), Phase::ring, [=](long round, long from) {
    return Shifted{1, blocks.from(from + offset - 1 - round), true};
  });
}

Phase reduce_scatter_pairwise(const Blocks& blocks) {
  return shifting(blocks.count(), Phase::alike, [=](long round, long from) {
    return Shifted{round + 1, blocks.from(from + round + 1), true};
  });
}

Phase reduce_scatter_by_pat(const Blocks& blocks) {
  return shifting(blocks.count(), Phase::distinct, [=](long round, long from) {
    if (blocks.are_equal())
      return Shifted{1L << round, aggregated(blocks, from + (1L << round), 1L << round), true};
    const long distance = farthest_distance(blocks.count()) >> round;
    return Shifted{distance,
                   blocks.from(from + distance, std::min(distance, blocks.count() - distance)),
                   true};
  });
}

Phase alltoall_directly(long members, long part, Phase::Order order) {
  return shifting(members, order, [=](long round, long /*from*/) {
    return Shifted{round + 1, {{(round + 1) * part, (round + 2) * part}}};
  });
}

// A block makes one hop for each set bit of its distance.
Phase alltoall_by_bruck(long members, long part) {
  Phase phase = shifting(members, Phase::distinct, [=](long round, long /*from*/) {
    const long distance = 1L << round;
    return Shifted{distance,
                   {{distance * part, members * part}, distance * part, 2 * distance * part}};
  });
  phase.packed_block = part;
  return phase;
}

Phase disseminate(long members) {
  return shifting(members, Phase::distinct,
                  [](long round, long /*from*/) { return Shifted{1L << round, {}}; });
}

}  // namespace orrery::scenarios
