#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "scenarios/blocks.hpp"

// An algorithm is a list of phases, each a pure function from a round to its messages. Members are
// numbered from 0, which is the root. Each has a vector of the same length, and a message goes from
// some places of its sender's to the same places of its receiver's.

namespace orrery::scenarios {

/// Places in a vector. Those past its end wrap round to the start.
struct Piece {
  Range range{};
  /// If not 0, only every other run of this many is meant, starting with the first.
  long run = 0;

  long size() const {
    if (run == 0) return range.size();
    return range.size() / (2 * run) * run + std::min(range.size() % (2 * run), run);
  }
};

struct Delivery {
  long from = 0;
  long to = 0;
  Piece piece{};
  /// It is combined with what the receiver has, and does not replace that.
  bool combines = false;
};

using Deliver = std::function<void(const Delivery&)>;

/// A member goes on to its next round when its own messages of this one are done.
struct Phase {
  enum Order : std::uint8_t {
    /// Each round is different.
    distinct,
    /// The rounds differ only in whom they send to, so that a few can stand for all.
    alike,
    /// The same, and every round has the same partners.
    ring,
    /// Alike, and all are posted together.
    at_once
  };

  /// How what one node does follows from what another does.
  enum Symmetry : std::uint8_t { none, shift, exchange };

  long rounds = 0;
  /// Those of a round, for one segment. A symmetric phase gives only what `senders` send.
  std::function<void(long round, long segment, Range senders, const Deliver&)> deliveries;
  Order order = distinct;
  Symmetry symmetry = none;
  /// Each follows the one before through the rounds, one round behind it.
  long segments = 1;
  /// The size of the blocks that are packed into a message one by one; 0 if none are.
  long packed_block = 0;

  /// The times that a member waits, if nothing is folded.
  long turns() const { return rounds == 0 ? 0 : order == at_once ? 1 : rounds + segments - 1; }

  /// All that goes on in one of those.
  void deliveries_in_turn(long turn, Range senders, const Deliver& deliver) const {
    const Range active = order == at_once
                             ? Range{0, rounds}
                             : Range{turn - segments + 1, turn + 1}.clipped_to({0, rounds});
    for (long round = active.first; round < active.end; ++round)
      deliveries(round, order == at_once ? 0 : turn - round, senders, deliver);
  }
};

using Plan = std::vector<Phase>;

/// A vector in one block for each member.
class Blocks {
 public:
  /// The first ones are longer by one, if it does not divide.
  Blocks(long length, long count) : length_(length), count_(count) {}

  /// `starts` has one for each block.
  Blocks(long length, std::vector<long> starts)
      : length_(length), count_(std::ssize(starts)), starts_(std::move(starts)) {}

  long count() const { return count_; }
  long length() const { return length_; }

  /// That many from `first` on, which may be any number: it is taken round the end.
  Piece from(long first, long blocks = 1) const {
    first = (first % count_ + count_) % count_;
    return {{start(first), start(first + blocks)}};
  }

 private:
  long start(long block) const {
    if (block >= count_) return length_ + start(block - count_);
    if (!starts_.empty()) return starts_[block];
    return block * (length_ / count_) + std::min(block, length_ % count_);
  }

  long length_;
  long count_;
  std::vector<long> starts_;
};

}  // namespace orrery::scenarios
