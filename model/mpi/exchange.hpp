#pragma once

#include <span>
#include <vector>

#include "model/schedule/job.hpp"

// The three stages of point-to-point messages, by the run's mode and transfer.

namespace orrery::model::mpi {

using scenarios::Residence;

/// One operation for each rank.
using PerRank = std::vector<Op>;

struct Message {
  long from_rank = 0;
  long to_rank = 0;
  long bytes = 0;
  Residence source = Residence::host;
  Residence target = Residence::host;
  bool control = false;
  /// False for one that is a chunk already.
  bool splits = true;

  Op posted = no_op;
  /// When the node's card has taken it, if ranks share that.
  Op on_card = no_op;
  /// Where the receiver stood when it asked for the message.
  Op requested = no_op;
  Op sent = no_op;
  Op delivered = no_op;
};

/// A rank that is `ready` posts its sends. Returns when it can go on.
Op post(Job& job, std::span<Message> sends, Op ready);

/// Once both ends have posted it.
void transfer(Job& job, Message& message);

/// A rank waits for messages that have been transferred. Returns when it can go on.
Op complete(Job& job, long rank, std::span<const Message> sends,
            std::span<const Message* const> receives, Op ready);

/// Whether MPI is given the GPUs' own memory.
inline bool is_direct(const Job& job) {
  return job.run.on_gpu() && job.run.transfer == scenarios::Transfer::direct;
}

/// The copy that staging needs; nothing on a CPU or with direct transfer.
Cost staging(const Job& job, long rank, scenarios::Direction direction, long bytes);

inline Lane lane_of(long rank) { return {Lane::rank, static_cast<std::int32_t>(rank)}; }

}  // namespace orrery::model::mpi
