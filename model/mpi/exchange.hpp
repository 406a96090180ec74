#pragma once

#include <span>
#include <vector>

#include "model/schedule/job.hpp"

// The three stages of point-to-point messages: post, transfer and complete. They depend on the
// run's `mode` and `transfer`.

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
  /// Whether it may be split into chunks. False if it is a chunk already.
  bool splits = true;

  Op posted = no_op;
  /// When the node's network card has accepted it, if ranks share the card.
  Op on_card = no_op;
  /// When the receiver posted the receive.
  Op requested = no_op;
  Op sent = no_op;
  Op delivered = no_op;
};

/// Posts a rank's sends after `ready`. Returns the operation after which the rank can continue.
Op post(Job& job, std::span<Message> sends, Op ready);

/// Schedules the transfer. Call it once both ends have posted the message.
void transfer(Job& job, Message& message);

/// Makes a rank wait for messages whose transfers are scheduled. Returns the operation after which
/// it can continue.
Op complete(Job& job, long rank, std::span<const Message> sends,
            std::span<const Message* const> receives, Op ready);

/// Whether MPI is given GPU memory directly (GPU-aware MPI).
inline bool is_direct(const Job& job) {
  return job.run.on_gpu() && job.run.transfer == scenarios::Transfer::direct;
}

/// The cost of staging through host memory; zero on a CPU or with direct transfer.
Cost staging(const Job& job, long rank, scenarios::Direction direction, long bytes);

inline Lane lane_of(long rank) { return {Lane::rank, static_cast<std::int32_t>(rank)}; }

}  // namespace orrery::model::mpi
