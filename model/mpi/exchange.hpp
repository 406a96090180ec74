#pragma once

#include <vector>

#include "model/schedule/job.hpp"

namespace orrery::model::mpi {

/// One operation for each rank.
using PerRank = std::vector<Op>;

struct Message {
  long from_rank;
  long to_rank;
  long bytes;
  /// Whether staging must copy it out of the sender's GPU, and into the receiver's.
  bool from_device = true;
  bool to_device = true;
  /// False for one that is a chunk already.
  bool splits = true;
};

/// Each rank posts its messages once it is `ready`, by the run's mode and transfer, and waits for
/// them all. Returns when each is done.
PerRank exchange(Job& job, const std::vector<Message>& messages, const PerRank& ready);

/// The copy that staging needs; nothing on a CPU or with direct transfer.
Cost staging(const Job& job, long rank, scenarios::Direction direction, long bytes);

/// The algorithm for barriers and short collectives: a tree inside each node, and doubling rounds
/// between nodes. Each rank contributes `bytes`, and gets everyone's.
PerRank gather_by_doubling(Job& job, long bytes, const PerRank& ready);

inline Lane lane_of(long rank) { return {Lane::rank, static_cast<std::int32_t>(rank)}; }

}  // namespace orrery::model::mpi
