#include "model/mpi/exchange.hpp"

#include "scenarios/exchange.hpp"

namespace orrery::model::mpi {
namespace {

using scenarios::Direction;

long chunks_of(const Job& job, const Message& message) {
  return message.splits ? scenarios::transfer_chunks(job.run, message.bytes) : 1;
}

bool is_rendezvous(const Job& job, const Message& message) {
  return job.costs.transfers.is_rendezvous(message.bytes / chunks_of(job, message));
}

/// Adds the staging copy of an unchunked message, one of the rank's `messages`. A rank's GPUs copy
/// concurrently.
void add_staging(Cost& cost, const Job& job, const Message& message, Direction direction,
                 long messages) {
  const bool out = direction == Direction::to_host;
  const Residence residence = out ? message.source : message.target;
  if (residence == Residence::host || chunks_of(job, message) > 1) return;
  const long gpus = job.run.workers_per_rank();
  const long bytes = residence == Residence::split ? message.bytes / gpus : message.bytes;
  const long at_once = residence == Residence::own_device ? std::min(gpus, messages) : 1;
  cost.add(staging(job, out ? message.from_rank : message.to_rank, direction, bytes),
           1 / static_cast<double>(at_once));
}

}  // namespace

Cost staging(const Job& job, long rank, Direction direction, long bytes) {
  const long node = job.placement.node_of_rank(rank);
  if (!job.placement.has_own_gpu(node) || job.run.transfer == scenarios::Transfer::direct)
    return {};
  return job.costs.transfers.copy(job.placement.hardware(node), direction, bytes);
}

Op post(Job& job, std::span<Message> sends, Op ready) {
  if (sends.empty()) return ready;
  const long rank = sends.front().from_rank;
  const long node = job.placement.node_of_rank(rank);
  Cost cost;
  long leaving = 0;
  for (const Message& message : sends) {
    if (message.control) continue;
    const long chunks = chunks_of(job, message);
    cost.add(job.costs.transfers.send(job.run.mode), static_cast<double>(chunks));
    add_staging(cost, job, message, Direction::to_host, std::ssize(sends));
    leaving += job.placement.node_of_rank(message.to_rank) == node ? 0 : chunks;
  }
  const Op posted = job.schedule.add(cost, {ready}, lane_of(rank));
  // The card starts on the first message while the rank posts the others.
  const Op on_card = job.messages.pass_card(node, static_cast<double>(leaving), ready);
  for (Message& message : sends) {
    message.posted = posted;
    if (job.placement.node_of_rank(message.to_rank) != node) message.on_card = on_card;
  }
  return posted;
}

// Copying out, sending and copying in each take the chunks in order, and overlap each other.
void transfer(Job& job, Message& message) {
  const long from = job.placement.node_of_rank(message.from_rank);
  const long to = job.placement.node_of_rank(message.to_rank);
  if (message.control) {
    message.delivered = job.schedule.add(job.messages.signal(from, to), {message.posted});
    return;
  }
  const long chunks = chunks_of(job, message);
  const Op matched = is_rendezvous(job, message) ? message.requested : no_op;
  Op filled = message.posted;
  for (long chunk = 0; chunk < chunks; ++chunk) {
    const long bytes = scenarios::block_of(chunk, chunks, message.bytes).size();
    if (chunks > 1 && message.source != Residence::host) {
      filled =
          job.schedule.add(staging(job, message.from_rank, Direction::to_host, bytes), {filled});
    }
    message.sent =
        job.messages.send_between_ranks(message.from_rank, message.to_rank, bytes, is_direct(job),
                                        {filled, message.on_card, matched, message.sent});
    message.delivered =
        chunks > 1 && message.target != Residence::host
            ? job.schedule.add(staging(job, message.to_rank, Direction::to_device, bytes),
                               {message.sent, message.delivered})
            : message.sent;
  }
}

Op complete(Job& job, long rank, std::span<const Message> sends,
            std::span<const Message* const> receives, Op ready) {
  thread_local std::vector<Op> awaited;
  awaited = {ready};
  for (const Message& message : sends) {
    if (is_rendezvous(job, message)) awaited.push_back(message.sent);
  }
  const long node = job.placement.node_of_rank(rank);
  Cost cost;
  long local_messages = 0;
  for (const Message* message : receives) {
    awaited.push_back(message->delivered);
    if (message->control) continue;
    // A receiver copies from shared memory itself, so local messages are serialised here, unless
    // they already share a link in the schedule.
    if (job.placement.node_of_rank(message->from_rank) ==
            job.placement.node_of_rank(message->to_rank) &&
        job.schedule[message->sent].transfer < 0 && local_messages++ > 0) {
      cost.add(job.costs.transfers.memory_copy(job.placement.hardware(node), message->bytes));
    }
    cost.add(job.costs.transfers.receive());
    add_staging(cost, job, *message, Direction::to_device, std::ssize(receives));
  }
  return awaited.size() > 1 ? job.schedule.add(cost, awaited, lane_of(rank)) : ready;
}

}  // namespace orrery::model::mpi
