#include "model/mpi/exchange.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "scenarios/applications/nbody/nbody.hpp"
#include "scenarios/applications/taskgraph/taskgraph.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::mpi {
namespace {

using scenarios::Direction;

/// Lists of indices by rank, in two flat arrays, since there are many short ones.
class ByRank {
 public:
  ByRank(long ranks, const std::vector<Message>& messages, long Message::* rank)
      : first_(ranks + 2), indices_(messages.size()) {
    for (const Message& message : messages) ++first_[message.*rank + 2];
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    for (std::size_t i = 0; i < messages.size(); ++i) indices_[first_[messages[i].*rank + 1]++] = i;
  }

  std::span<const std::size_t> of(long rank) const {
    return std::span(indices_).subspan(first_[rank], first_[rank + 1] - first_[rank]);
  }

 private:
  std::vector<std::size_t> first_;
  std::vector<std::size_t> indices_;
};

long chunks_of(const Job& job, const Message& message) {
  return message.splits ? scenarios::transfer_chunks(job.run, message.bytes) : 1;
}

/// A rank's GPUs copy at the same time. Each has a part of an N-body's block, and needs all of
/// another; a graph's messages are spread over them.
Cost staging_among(const Job& job, long rank, Direction direction, long bytes,
                   std::size_t messages) {
  const long gpus = job.run.workers_per_rank();
  if (job.run.workload == scenarios::applications::taskgraph()) {
    const long busy_gpus = std::min(gpus, static_cast<long>(messages));
    return 1 / static_cast<double>(busy_gpus) * staging(job, rank, direction, bytes);
  }
  const bool split = direction == Direction::to_host &&
                     job.run[scenarios::arguments::forces] == scenarios::Forces::one_sided;
  return staging(job, rank, direction, split && !job.run.is_probe() ? bytes / gpus : bytes);
}

struct Passage {
  Op sent = no_op;
  Op delivered = no_op;
};

/// Copying out, sending and copying in each take the chunks in order, and overlap each other.
Passage send_in_chunks(Job& job, const Message& message, Op posted, Op matched) {
  const long chunks = chunks_of(job, message);
  Passage passage;
  for (long chunk = 0; chunk < chunks; ++chunk) {
    const long bytes = scenarios::block_of(chunk, chunks, message.bytes).size();
    job.count_message(bytes);
    if (chunks > 1 && message.from_device) {
      posted =
          job.schedule.add(staging(job, message.from_rank, Direction::to_host, bytes), {posted});
    }
    passage.sent =
        job.transfer(job.node_of_rank(message.from_rank), job.node_of_rank(message.to_rank), bytes,
                     {posted, matched, passage.sent});
    passage.delivered =
        chunks > 1 && message.to_device
            ? job.schedule.add(staging(job, message.to_rank, Direction::to_device, bytes),
                               {passage.sent, passage.delivered})
            : passage.sent;
  }
  return passage;
}

PerRank all_at_once(Job& job, const std::vector<Message>& messages, const PerRank& ready) {
  const long ranks = job.run.ranks();
  const ByRank sends(ranks, messages, &Message::from_rank);
  const ByRank receives(ranks, messages, &Message::to_rank);
  PerRank done = ready;
  for (long rank = 0; rank < ranks; ++rank) {
    Cost cost;
    for (const std::size_t index : sends.of(rank)) {
      const Message& message = messages[index];
      const long chunks = chunks_of(job, message);
      cost.add(job.transfers.send(job.run.mode), static_cast<double>(chunks));
      if (chunks == 1 && message.from_device)
        cost.add(
            staging_among(job, rank, Direction::to_host, message.bytes, sends.of(rank).size()));
    }
    if (!sends.of(rank).empty()) done[rank] = job.schedule.add(cost, {ready[rank]}, lane_of(rank));
  }
  std::vector<Passage> passages;
  const auto waits = [&](const Message& message) {
    return job.transfers.is_rendezvous(message.bytes / chunks_of(job, message));
  };
  for (const Message& message : messages) {
    passages.push_back(send_in_chunks(job, message, done[message.from_rank],
                                      waits(message) ? ready[message.to_rank] : no_op));
  }
  std::vector<Op> awaited;
  for (long rank = 0; rank < ranks; ++rank) {
    Cost cost;
    awaited = {done[rank]};
    for (const std::size_t index : sends.of(rank)) {
      if (waits(messages[index])) awaited.push_back(passages[index].sent);
    }
    const long node = job.node_of_rank(rank);
    long local_messages = 0;
    for (const std::size_t index : receives.of(rank)) {
      const Message& message = messages[index];
      // A receiver copies from shared memory itself, so those messages follow each other.
      if (job.node_of_rank(message.from_rank) == node && local_messages++ > 0) {
        cost.add(job.transfers.memory_copy(job.hardware(node), message.bytes));
      }
      awaited.push_back(passages[index].delivered);
      cost.add(job.transfers.receive());
      if (chunks_of(job, message) == 1 && message.to_device) {
        cost.add(staging_among(job, rank, Direction::to_device, message.bytes,
                               receives.of(rank).size()));
      }
    }
    if (awaited.size() > 1) done[rank] = job.schedule.add(cost, awaited, lane_of(rank));
  }
  return done;
}

/// As the real program's MPI_Sendrecv calls go: by distance round the ranks, then in order.
PerRank in_turns(Job& job, const std::vector<Message>& messages, PerRank ready) {
  const long ranks = job.run.ranks();
  std::map<std::pair<long, long>, long> earlier;
  std::map<std::pair<long, long>, std::vector<Message>> turns;
  for (const Message& message : messages) {
    const long distance = (message.to_rank - message.from_rank + ranks) % ranks;
    turns[{distance, earlier[{message.from_rank, distance}]++}].push_back(message);
  }
  for (const auto& [order, turn] : turns) ready = all_at_once(job, turn, ready);
  return ready;
}

}  // namespace

Cost staging(const Job& job, long rank, Direction direction, long bytes) {
  const long node = job.node_of_rank(rank);
  if (!job.has_own_gpu(node) || job.run.transfer == scenarios::Transfer::direct) return {};
  return job.transfers.copy(job.hardware(node), direction, bytes);
}

PerRank exchange(Job& job, const std::vector<Message>& messages, const PerRank& ready) {
  return job.run.mode == scenarios::Mode::blocking ? in_turns(job, messages, ready)
                                                   : all_at_once(job, messages, ready);
}

PerRank gather_by_doubling(Job& job, long bytes, const PerRank& ready) {
  const long nodes = job.run.nodes;
  const long on_node = job.run.ranks_per_node;
  const Cost messaging = job.transfers.send() + job.transfers.receive();
  const Cost round = messaging + job.overhead("mpi.collective_round", 0.5e-6);
  const double levels = std::ceil(std::log2(static_cast<double>(on_node)));
  const auto tree = [&](long node, long carried_bytes) {
    return levels * (messaging + job.transfers.through_memory(job.hardware(node), carried_bytes));
  };
  std::vector<Op> leaders;
  for (long node = 0; node < nodes; ++node) {
    leaders.push_back(
        job.schedule.add(tree(node, bytes), std::span(ready).subspan(node * on_node, on_node)));
  }
  std::vector<Op> arrivals(nodes);
  for (long distance = 1; distance < nodes; distance *= 2) {
    const long carried_bytes = bytes * on_node * std::min(distance, nodes - distance);
    for (long node = 0; node < nodes; ++node) {
      const long to = (node + distance) % nodes;
      arrivals[to] = job.transfer(node, to, carried_bytes, {leaders[node]});
    }
    for (long node = 0; node < nodes; ++node) {
      leaders[node] = job.schedule.add(round, {leaders[node], arrivals[node]});
    }
  }
  PerRank done;
  for (long node = 0; node < nodes; ++node) {
    // A barrier among ranks of one node is over once they have heard from each other.
    const Cost release = nodes == 1 && bytes == 0 ? Cost() : tree(node, bytes * job.run.ranks());
    done.insert(done.end(), on_node, job.schedule.add(release, {leaders[node]}));
  }
  return done;
}

}  // namespace orrery::model::mpi
