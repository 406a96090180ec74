#include "model/mpi/world_calls.hpp"

#include "scenarios/collectives/allgather.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::mpi {
namespace {

using namespace scenarios;

constexpr const char* doubling_name = "two_level with bruck between nodes";

/// A tree inside each node, and doubling rounds between nodes. Each rank contributes `bytes`, and
/// gets everyone's.
PerRank gather_by_doubling(Job& job, long bytes, const PerRank& ready) {
  const long nodes = job.window.nodes;
  const long all_nodes = job.run.nodes;
  const long on_node = job.run.ranks_per_node;
  const Cost messaging = job.costs.transfers.send() + job.costs.transfers.receive();
  const Cost round = messaging + job.costs.overhead("mpi.collective_round", 0.5e-6);
  std::vector<Op> leaders;
  for (long node = 0; node < nodes; ++node) {
    leaders.push_back(job.messages.send_along_tree(
        node, on_node, bytes, messaging, std::span(ready).subspan(node * on_node, on_node)));
  }
  std::vector<Op> arrivals(nodes);
  for (long distance = 1; distance < all_nodes; distance *= 2) {
    const long carried_bytes = bytes * on_node * std::min(distance, all_nodes - distance);
    for (long node = 0; node < nodes; ++node) {
      const long to = (node + distance) % all_nodes;
      arrivals[job.window.receiver(node, to, 1)] =
          bytes > 0 ? job.messages.send(node, to, carried_bytes, {leaders[node]})
                    : job.schedule.add(job.messages.signal(node, to), {leaders[node]});
    }
    for (long node = 0; node < nodes; ++node) {
      leaders[node] = job.schedule.add(round, {leaders[node], arrivals[node]});
    }
  }
  // A barrier among ranks of one node is over once they have heard from each other.
  if (nodes == 1 && bytes == 0) return PerRank(on_node, leaders.front());
  PerRank done;
  for (long node = 0; node < nodes; ++node) {
    done.insert(done.end(), on_node,
                job.messages.send_along_tree(node, on_node, bytes * job.run.ranks(), messaging,
                                             {leaders[node]}));
  }
  return done;
}

PerRank gather_round_a_ring(Job& job, const std::vector<long>& bytes, long rounds, PerRank ready) {
  const long ranks = job.ranks();
  std::vector<Message> messages(ranks);
  for (long round = 0; round < rounds; ++round) {
    for (long rank = 0; rank < ranks; ++rank) {
      messages[rank] = {.from_rank = rank,
                        .to_rank = (rank + 1) % job.run.ranks(),
                        .bytes = bytes[(rank - round % ranks + ranks) % ranks],
                        .splits = false,
                        .requested = ready[(rank + 1) % ranks]};
    }
    for (long rank = 0; rank < ranks; ++rank)
      ready[rank] = post(job, {&messages[rank], 1}, ready[rank]);
    for (Message& message : messages) transfer(job, message);
    for (long rank = 0; rank < ranks; ++rank) {
      const Message* received = &messages[(rank + ranks - 1) % ranks];
      ready[rank] = complete(job, rank, {&messages[rank], 1}, {&received, 1}, ready[rank]);
    }
  }
  return ready;
}

/// The non-blocking collective of Open MPI and of SMPI sends every part to every rank at once, so
/// it pays the latency only once. A round is a partner.
PerRank gather_directly(Job& job, const std::vector<long>& bytes, long rounds, PerRank ready) {
  const long ranks = job.ranks();
  const long on_node = job.run.ranks_per_node;
  const auto others = static_cast<double>(job.run.ranks() - 1);
  job.messages.expect_all_to_all();
  const double weight = others / static_cast<double>(rounds);
  const Cost posting = others * job.costs.transfers.send(job.run.mode);
  const Cost taking = others * job.costs.transfers.receive();
  std::vector<std::vector<Op>> awaited(ranks);
  for (long rank = 0; rank < ranks; ++rank) {
    awaited[rank].push_back(job.schedule.add(posting, {ready[rank]}, lane_of(rank)));
    awaited[rank].push_back(job.messages.pass_card(job.placement.node_of_rank(rank),
                                                   static_cast<double>(job.run.ranks() - on_node),
                                                   ready[rank]));
    for (long round = 0; round < rounds; ++round) {
      const long to = job.window.partner(rank, round, rounds, on_node);
      const long receiver = job.window.receiver(rank, to, on_node);
      const Op matched = job.costs.transfers.is_rendezvous(bytes[rank]) ? ready[receiver] : no_op;
      awaited[receiver].push_back(job.messages.send_between_ranks(
          rank, to, bytes[rank], is_direct(job), {ready[rank], matched}, {weight}));
    }
  }
  for (long rank = 0; rank < ranks; ++rank)
    ready[rank] = job.schedule.add(taking, awaited[rank], lane_of(rank));
  return ready;
}

}  // namespace

PerRank barrier(Job& job, const PerRank& ready) {
  job.algorithms.insert({"barrier", doubling_name, "assumed"});
  return gather_by_doubling(job, 0, ready);
}

// Runs a whole collective for each chunk, overlapped with the staging copies of the other chunks.
PerRank allgather(Job& job, std::span<const WorldCall> calls, long rounds, PerRank ready) {
  const long ranks = job.run.ranks();
  const long all_bytes = calls.front().all_bytes;
  const AllgatherAlgorithm algorithm = allgather_algorithm(job.run.mode, ranks, all_bytes);
  job.algorithms.insert({"allgather",
                         algorithm == AllgatherAlgorithm::doubling ? doubling_name
                         : algorithm == AllgatherAlgorithm::ring   ? "ring"
                                                                   : "linear",
                         "assumed"});
  const long chunks = transfer_chunks(job.run, (all_bytes + ranks - 1) / ranks);
  PerRank filled = ready;
  PerRank delivered = ready;
  std::vector<long> chunk_bytes(job.ranks());
  for (long chunk = 0; chunk < chunks; ++chunk) {
    for (long rank = 0; rank < job.ranks(); ++rank) {
      chunk_bytes[rank] = block_of(chunk, chunks, calls[rank].bytes).size();
      const long part_bytes = calls[rank].bytes / chunks / job.run.workers_per_rank();
      filled[rank] =
          job.schedule.add(staging(job, rank, Direction::to_host, part_bytes), {filled[rank]});
      ready[rank] = chunk == 0 ? filled[rank] : job.schedule.join({filled[rank], ready[rank]});
    }
    if (algorithm == AllgatherAlgorithm::doubling) {
      ready = gather_by_doubling(job, calls.back().bytes, ready);
    } else {
      const auto gather =
          algorithm == AllgatherAlgorithm::ring ? gather_round_a_ring : gather_directly;
      ready = gather(job, chunk_bytes, rounds, std::move(ready));
    }
    for (long rank = 0; rank < job.ranks(); ++rank) {
      // Whole parts are contiguous before and after the rank's own part; chunks are not.
      const long copies = chunks > 1 ? ranks - 1 : rank == 0 || rank == ranks - 1 ? 1 : 2;
      const long copy_bytes = (all_bytes - calls[rank].bytes) / chunks / copies;
      delivered[rank] = job.schedule.add(
          static_cast<double>(copies) * staging(job, rank, Direction::to_device, copy_bytes),
          {delivered[rank], ready[rank]}, lane_of(rank));
    }
  }
  return delivered;
}

}  // namespace orrery::model::mpi
