#pragma once

#include <algorithm>

#include "scenarios/blocks.hpp"
#include "scenarios/run.hpp"

// What the real programs and their models must agree on about buffers.

namespace orrery::scenarios {

/// The number of messages that a GPU buffer is sent in. Chunk i is block_of(i, chunks, bytes).
inline long transfer_chunks(const Run& run, long bytes) {
  constexpr long least_chunk_bytes = 512L << 10;
  constexpr long most_chunks = 8;
  if (!run.on_gpu() || run.transfer != Transfer::pipelined) return 1;
  return std::clamp(bytes / least_chunk_bytes, 1L, most_chunks);
}

/// Under MPP, a buffer is sent in messages of at most this size.
inline constexpr long fragment_bytes = 16L << 20;
inline long fragments(long bytes) {
  return std::max(1L, (bytes + fragment_bytes - 1) / fragment_bytes);
}

/// Messages that the stream probe keeps in flight, as osu_bw does.
inline constexpr long stream_window = 64;

/// What a run did in its timed steps, over all ranks.
struct Counts {
  /// Calls of the application's functions. An N-body has one for each worker and source block.
  long tasks = 0;
  /// Messages of workload data between ranks; control messages and barriers are left out. A program
  /// counts a collective as one for each other rank, since it cannot see the library's algorithm.
  long messages = 0;
  long message_bytes = 0;

  Counts& operator+=(const Counts& more) {
    tasks += more.tasks;
    messages += more.messages;
    message_bytes += more.message_bytes;
    return *this;
  }

  bool operator==(const Counts&) const = default;
};

}  // namespace orrery::scenarios
