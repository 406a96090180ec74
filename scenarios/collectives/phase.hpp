#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "scenarios/blocks.hpp"

// An algorithm is a list of phases, each a pure function from a round to its messages. Members are
// numbered from 0, which is the root. Each has a vector of the same length, and a message goes from
// some positions in the sender's vector to the same positions in the receiver's.

namespace orrery::scenarios {

/// Positions in a vector. Those past its end wrap round to the start.
struct Piece {
  Range range{};
  /// If not 0, the piece takes only the first `run` of every `period` positions of the range.
  long run = 0;
  long period = 0;

  long size() const {
    if (run == 0) return range.size();
    return range.size() / period * run + std::min(range.size() % period, run);
  }
};

struct Delivery {
  long from = 0;
  long to = 0;
  Piece piece{};
  /// Whether the receiver reduces the piece into its own data instead of overwriting that.
  bool combines = false;
};

using Deliver = std::function<void(const Delivery&)>;

/// A member goes on to its next round when its own messages of this one are done.
struct Phase {
  enum Order : std::uint8_t {
    /// Each round is different.
    distinct,
    /// The rounds differ only in their partners, so that simulating a few is enough.
    alike,
    /// Like `alike`, but every round has the same partners.
    ring,
    /// Like `alike`, but all rounds are posted together.
    at_once
  };

  /// How one node's messages map to another's: not at all, by a cyclic shift, or by XOR.
  enum Symmetry : std::uint8_t { none, shift, exchange };

  long rounds = 0;
  /// Lists the messages of one round and segment. A symmetric phase lists only those of `senders`.
  std::function<void(long round, long segment, Range senders, const Deliver&)> deliveries;
  Order order = distinct;
  Symmetry symmetry = none;
  /// Segments are pipelined: each goes through the rounds one round behind the one before.
  long segments = 1;
  /// The size of the blocks that are packed into a message one by one; 0 if none are.
  long packed_block = 0;

  /// How many times a member waits, if nothing is folded.
  long turns() const { return rounds == 0 ? 0 : order == at_once ? 1 : rounds + segments - 1; }

  Range rounds_in_turn(long turn) const {
    if (order == at_once) return {0, rounds};
    return Range{turn - segments + 1, turn + 1}.clipped_to({0, rounds});
  }

  /// Lists all the messages in one of those turns.
  void deliveries_in_turn(long turn, Range senders, const Deliver& deliver) const {
    const Range active = rounds_in_turn(turn);
    for (long round = active.first; round < active.end; ++round)
      deliveries(round, order == at_once ? 0 : turn - round, senders, deliver);
  }
};

using Plan = std::vector<Phase>;

/// A vector split into one block for each member.
class Blocks {
 public:
  /// If the length does not divide evenly, the first blocks are longer by one.
  Blocks(long length, long count) : length_(length), count_(count) {}

  /// `starts` gives the first position of each block.
  Blocks(long length, std::vector<long> starts)
      : length_(length), count_(std::ssize(starts)), starts_(std::move(starts)) {}

  long count() const { return count_; }
  long length() const { return length_; }
  bool are_equal() const { return starts_.empty() && length_ % count_ == 0; }

  /// The piece of `blocks` blocks that starts at block `first`, taken modulo count().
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
