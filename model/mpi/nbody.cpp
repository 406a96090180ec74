#include "scenarios/applications/nbody/nbody.hpp"
#include "model/mpi/exchange.hpp"
#include "model/simulation/runtimes.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::mpi {
namespace {

using namespace scenarios;

/// Below this, libraries gather in doubling rounds; above it round a ring, or all at once.
constexpr long short_block_bytes = 2048;

bool gathers(const Run& run) {
  return run.variant == Variant::allgather && run[arguments::forces] == Forces::one_sided;
}

bool gathers_by_doubling(const Run& run) {
  return gathers(run) && run[arguments::bodies] * body_bytes(run) < short_block_bytes * run.ranks();
}

/// One of the devices that share a rank's bodies.
struct Member {
  Worker worker;
  Processor processor;
  long bodies;
  /// The CPU that helps a GPU has no queue of its own.
  bool helps = false;
  Op last = no_op;
};

class Nbody {
 public:
  Nbody(Job& job, long rounds)
      : job_(job),
        run_(job.run),
        rounds_(rounds),
        owners_(job.partition(run_[arguments::bodies], run_.ranks())) {
    for (long rank = 0; rank < run_.ranks(); ++rank) teams_.push_back(team_of(rank));
  }

  void add_step() {
    share_within_teams();
    if (gathers(run_)) {
      allgather();
      for (long rank = 0; rank < run_.ranks(); ++rank)
        launch(rank, 0, run_[arguments::bodies], true);
    } else {
      for (long round = 0; round <= rounds_; ++round) ring_round(round);
    }
    for (long rank = 0; rank < run_.ranks(); ++rank) wait_for(rank, true);
    job_.end_step();
  }

 private:
  long neighbour(long rank, long distance) const {
    return (rank + distance + run_.ranks()) % run_.ranks();
  }
  long bodies_of(long rank) const { return owners_.block(rank).size(); }
  long bytes_of(long rank) const { return bodies_of(rank) * body_bytes(run_); }

  std::vector<Member> team_of(long rank) const {
    const long node = job_.node_of_rank(rank);
    const long workers = run_.workers_per_rank();
    Processor processor = job_.processor(node);
    if (processor.kind == DeviceKind::cpu) {
      processor.threads *= workers;
      return {{rank * workers, processor, bodies_of(rank)}};
    }
    const long on_cpu = cpu_targets(run_, bodies_of(rank));
    std::vector<Member> team;
    for (long index = 0; index < workers; ++index) {
      team.push_back({rank * workers + index, processor,
                      block_of(index, workers, bodies_of(rank) - on_cpu).size()});
    }
    if (run_.cpu_share > 0) team.push_back({rank * workers, job_.helping_cpu(node), on_cpu, true});
    return team;
  }

  /// Each member of a team needs the positions that the others moved.
  void share_within_teams() {
    for (long rank = 0; rank < run_.ranks(); ++rank) {
      if (teams_[rank].size() == 1) continue;
      const platforms::Node& node = job_.hardware(job_.node_of_rank(rank));
      const long on_cpu_bytes = cpu_targets(run_, bodies_of(rank)) * body_bytes(run_);
      const long part_bytes = (bytes_of(rank) - on_cpu_bytes) / run_.workers_per_rank();
      Cost cost = static_cast<double>(run_.workers_per_rank() - 1) *
                  job_.transfers.copy(node, Direction::between_devices, part_bytes);
      if (run_.cpu_share > 0) {
        cost.add(job_.transfers.copy(node, Direction::to_host, part_bytes));
        cost.add(job_.transfers.copy(node, Direction::to_device, on_cpu_bytes));
      }
      ready_[rank] = job_.schedule.add(cost, {ready_[rank]}, lane_of(rank));
    }
  }

  /// A whole collective for each chunk, with the copies of the others beside it.
  void allgather() {
    const long ranks = run_.ranks();
    if (ranks == 1) return;
    const long all_bytes = run_[arguments::bodies] * body_bytes(run_);
    const long chunks =
        transfer_chunks(run_, (run_[arguments::bodies] + ranks - 1) / ranks * body_bytes(run_));
    PerRank filled = ready_;
    PerRank delivered = ready_;
    for (long chunk = 0; chunk < chunks; ++chunk) {
      for (long rank = 0; rank < ranks; ++rank) {
        const long bytes = bytes_of(rank) / chunks / run_.workers_per_rank();
        filled[rank] =
            job_.schedule.add(staging(job_, rank, Direction::to_host, bytes), {filled[rank]});
        ready_[rank] = chunk == 0 ? filled[rank] : job_.schedule.join({filled[rank], ready_[rank]});
      }
      gather_chunk(chunk, chunks);
      for (long rank = 0; rank < ranks; ++rank) {
        // Whole blocks lie together, before and after the rank's own; their chunks do not.
        const long copies = chunks > 1 ? ranks - 1 : rank == 0 || rank == ranks - 1 ? 1 : 2;
        const long bytes = (all_bytes - bytes_of(rank)) / chunks / copies;
        delivered[rank] = job_.schedule.add(
            static_cast<double>(copies) * staging(job_, rank, Direction::to_device, bytes),
            {delivered[rank], ready_[rank]}, lane_of(rank));
      }
    }
    ready_ = delivered;
  }

  void gather_chunk(long chunk, long chunks) {
    const long ranks = run_.ranks();
    if (gathers_by_doubling(run_)) {
      ready_ = gather_by_doubling(job_, bytes_of(ranks - 1), ready_);
      for (long rank = 0; rank < ranks; ++rank)
        job_.count_message(bytes_of(rank), static_cast<double>(ranks - 1));
      return;
    }
    if (run_.mode != Mode::blocking) return gather_directly(chunk, chunks);
    for (long round = 0; round < rounds_; ++round) {
      std::vector<Message> messages;
      for (long rank = 0; rank < ranks; ++rank) {
        const long bytes = block_of(chunk, chunks, bytes_of(neighbour(rank, -round))).size();
        messages.push_back({rank, neighbour(rank, 1), bytes, false, false, false});
      }
      ready_ = exchange(job_, messages, ready_);
    }
  }

  /// The non-blocking collective of Open MPI and of SMPI sends every block to every rank at once,
  /// so it pays the latency only once. A round is a partner, and a few may stand for all.
  void gather_directly(long chunk, long chunks) {
    const long ranks = run_.ranks();
    const auto others = static_cast<double>(ranks - 1);
    const double weight = others / static_cast<double>(rounds_);
    const Cost posting = others * job_.transfers.send(run_.mode);
    const Cost taking = others * job_.transfers.receive();
    std::vector<std::vector<Op>> awaited(ranks);
    for (long rank = 0; rank < ranks; ++rank) {
      awaited[rank].push_back(job_.schedule.add(posting, {ready_[rank]}, lane_of(rank)));
      const long bytes = block_of(chunk, chunks, bytes_of(rank)).size();
      job_.count_message(bytes, others);
      for (long partner = 0; partner < rounds_; ++partner) {
        const long to = sampled_partner(rank, partner, rounds_, ranks);
        const Op matched = job_.transfers.is_rendezvous(bytes) ? ready_[to] : no_op;
        awaited[to].push_back(job_.transfer(job_.node_of_rank(rank), job_.node_of_rank(to), bytes,
                                            {ready_[rank], matched}, weight));
      }
    }
    for (long rank = 0; rank < ranks; ++rank) {
      ready_[rank] = job_.schedule.add(taking, awaited[rank], lane_of(rank));
    }
  }

  /// `last` kernels are followed by the integration, and by the wait for the device.
  void launch(long rank, long round, long sources, bool last, double share = 1) {
    for (Member& member : teams_[rank]) {
      const KernelCosts& kernels = job_.kernels(member.processor);
      const bool waited_for = last || run_.mode == Mode::blocking || member.processor.shared ||
                              (run_[arguments::forces] == Forces::symmetric && round > 0);
      Cost cost = waited_for ? kernels.launch(member.processor) : kernels.enqueue();
      if (run_[arguments::forces] == Forces::symmetric && round == 0) {
        // Pairs between two members of a team are computed by both.
        cost.add(kernels.forces(member.processor, member.bodies, member.bodies));
        cost.add(kernels.forces(member.processor, member.bodies, sources - member.bodies, true),
                 0.75);
      } else {
        cost.add(kernels.forces(member.processor, member.bodies, sources, true), share);
      }
      if (last) cost.add(kernels.integration(member.processor, member.bodies));
      job_.schedule.amounts.tasks += 1;
      member.last = member.helps ? job_.work(member.worker, no_resource, cost, {ready_[rank]})
                                 : job_.compute(member.worker, cost, {ready_[rank], member.last},
                                                sources * body_bytes(run_),
                                                last ? member.bodies * body_bytes(run_) : 0);
    }
  }

  /// A rank is held up by a CPU kernel in any case, since its own thread runs it.
  void wait_for(long rank, bool gpus_too) {
    std::vector<Op> awaited{ready_[rank]};
    for (const Member& member : teams_[rank]) {
      if (gpus_too || member.processor.kind == DeviceKind::cpu) awaited.push_back(member.last);
    }
    ready_[rank] = job_.schedule.join(awaited);
  }

  void ring_round(long round) {
    const bool symmetric = run_[arguments::forces] == Forces::symmetric;
    const bool blocking = run_.mode == Mode::blocking;
    const bool last = round == rounds_;
    // Half way round an even ring, two ranks hold each other's blocks and split the pairs.
    const bool halved = symmetric && last && run_.ranks() % 2 == 0;
    std::vector<Message> passes;
    for (long rank = 0; rank < run_.ranks(); ++rank) {
      const long in_hand = neighbour(rank, -round);
      launch(rank, round, bodies_of(in_hand), last, halved ? 0.5 : 1);
      if (blocking) wait_for(rank, true);
      if (!last) passes.push_back({rank, neighbour(rank, 1), bytes_of(in_hand), round == 0});
    }
    ready_ = exchange(job_, passes, ready_);
    const bool returns = symmetric && round > 0;
    for (long rank = 0; rank < run_.ranks(); ++rank) wait_for(rank, returns);
    if (returns) return_reactions(round, halved);
    job_.next_round();
  }

  void return_reactions(long round, bool halved) {
    const long distance = round == rounds_ ? ring_rounds(run_) : distance_of(round);
    std::vector<Message> messages;
    for (long rank = 0; rank < run_.ranks(); ++rank) {
      const long owner = neighbour(rank, -distance);
      const long bodies = halved && rank < owner ? bodies_of(owner) / 2 : bodies_of(owner);
      messages.insert(messages.end(), teams_[rank].size(),
                      {rank, owner, bodies * body_bytes(run_)});
    }
    ready_ = exchange(job_, messages, ready_);
  }

  /// Reactions travel further with each round, so the rounds that are simulated are spread out.
  long distance_of(long round) const {
    return sampled_distance(round - 1, rounds_, ring_rounds(run_));
  }

  Job& job_;
  const Run& run_;
  long rounds_;
  Partition owners_;
  std::vector<std::vector<Member>> teams_;
  PerRank ready_ = PerRank(run_.ranks(), no_op);
};

}  // namespace

bool goes_round_a_ring(const Run& run) { return !gathers(run) || run.mode == Mode::blocking; }

long all_rounds(const Run& run) { return gathers_by_doubling(run) ? 0 : ring_rounds(run); }

void schedule_nbody(Job& job, long rounds) {
  Nbody nbody(job, rounds);
  for (long step = 0; step < job.run.steps; ++step) nbody.add_step();
}

}  // namespace orrery::model::mpi
