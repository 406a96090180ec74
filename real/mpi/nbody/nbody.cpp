#include "real/mpi/nbody/nbody.hpp"

#include <algorithm>
#include <numeric>

#include "real/mpi/exchange.hpp"
#include "real/mpi/nbody/allgather.hpp"
#include "real/mpi/nbody/energy.hpp"
#include "real/mpi/nbody/launches.hpp"
#include "real/mpi/nbody/team.hpp"
#include "real/workloads/nbody/bodies.hpp"
#include "scenarios/applications/nbody/nbody.hpp"

namespace orrery::real::mpi {
namespace {

using scenarios::Forces;
using scenarios::Range;
using scenarios::Run;

/// One rank's part of the N-body.
class Nbody {
 public:
  Nbody(const Run& run, const Devices& devices, Timing& timing)
      : run_(run),
        timing_(timing),
        team_(run, devices, block(0)),
        positions_(run, team_, run[scenarios::arguments::bodies]) {
    if (run.variant == scenarios::Variant::allgather && !symmetric_) {
      plan_allgather();
    } else {
      plan_ring();
    }
  }

  void load() const {
    for (const Worker& worker : team_.workers()) {
      load_bodies(*worker.device, run_, worker.bodies, positions_.at(worker, worker.bodies.first),
                  worker.velocities.data());
    }
  }

  void step() {
    if (team_.workers().size() > 1) {
      timing_.trace.span("copy", [&] { positions_.share_within_team(); });
    }
    if (allgather_) {
      timing_.trace.span("exchange", [&] { allgather_->run(); });
      allgather_->count(timing_.result.counts);
    }
    for (long round = 0; round < std::ssize(passes_); ++round) ring_round(round);
    if (symmetric_) ring_round(std::ssize(passes_));
    timing_.trace.span("compute", [&] {
      for (const Worker& worker : team_.workers()) {
        if (!symmetric_) launch_round(worker, std::ssize(passes_));
        integrate(worker);
      }
      team_.synchronize(Queue::compute);
    });
  }

  HostBodies bodies() const {
    HostBodies own;
    for (const Worker& worker : team_.workers()) {
      fetch_bodies(*worker.device, run_, worker.bodies.size(),
                   positions_.at(worker, worker.bodies.first), worker.velocities.data(),
                   worker.accelerations.data(), own);
    }
    return own;
  }

 private:
  /// The bodies whose pairs a rank computes in one round.
  struct Pairs {
    Range targets;
    Range sources;
  };

  /// The rank that is `distance` further round the ring, and its bodies.
  int neighbour(long distance) const {
    return static_cast<int>((rank_ + distance + run_.ranks()) % run_.ranks());
  }
  Range block(long distance) const {
    return scenarios::block_of(neighbour(distance), run_.ranks(),
                               run_[scenarios::arguments::bodies]);
  }

  /// The pairs of the rank at `distance`. Half way round an even ring, two ranks have each other's
  /// blocks, and each takes half of the higher rank's block.
  Pairs pairs(long distance, long round) const {
    if (allgather_) return {block(0), {0, run_[scenarios::arguments::bodies]}};
    Pairs all{block(distance), block(distance - round)};
    if (!symmetric_ || 2 * round != run_.ranks()) return all;
    if (neighbour(distance) < round) {
      all.sources.end = std::midpoint(all.sources.first, all.sources.end);
    } else {
      all.targets.first = std::midpoint(all.targets.first, all.targets.end);
    }
    return all;
  }

  void plan_allgather() {
    std::vector<Parcel> blocks;
    for (int owner = 0; owner < run_.ranks(); ++owner) {
      const Range bodies = block(owner - rank_);
      blocks.push_back(owner == rank_ ? positions_.own_to(owner, bodies)
                                      : positions_.from(owner, bodies));
    }
    allgather_.emplace(run_, blocks);
  }

  void plan_ring() {
    for (long round = 0; round < scenarios::ring_rounds(run_); ++round) {
      const Parcel out = round == 0 ? positions_.own_to(neighbour(1), block(0))
                                    : positions_.received_to(neighbour(1), block(-round));
      passes_.emplace_back(run_, std::vector{out},
                           std::vector{positions_.from(neighbour(-1), block(-round - 1))});
    }
    if (symmetric_ && !passes_.empty()) plan_returns();
  }

  /// Each worker's reactions go in a separate message, and the receiver adds them up.
  void plan_returns() {
    const long size = scenarios::body_bytes(run_);
    const long largest_block =
        (run_[scenarios::arguments::bodies] + run_.ranks() - 1) / run_.ranks();
    for (const Worker& worker : team_.workers()) {
      reactions_.emplace_back(run_, *worker.device, largest_block * size);
      returned_.emplace_back(run_, team_, largest_block);
    }
    for (long round = 1; round <= std::ssize(passes_); ++round) {
      std::vector<Parcel> sends;
      std::vector<Parcel> receives;
      for (std::size_t index = 0; index < reactions_.size(); ++index) {
        sends.push_back(
            reactions_[index].to(neighbour(-round), pairs(0, round).sources.size() * size));
        receives.push_back(
            returned_[index].from(neighbour(round), {0, pairs(round, round).sources.size()}));
      }
      returns_.emplace_back(run_, sends, receives);
    }
  }

  /// Computes on the current block while forwarding it to the next rank, except in the last round.
  void ring_round(long round) {
    Exchange* pass = round < std::ssize(passes_) ? &passes_[round] : nullptr;
    const bool returns = symmetric_ && round > 0;
    timing_.trace.span("compute", [&] {
      for (const Worker& worker : team_.workers()) {
        if (!worker.is_cpu()) launch_round(worker, round);
      }
      if (pass) pass->start();
      if (team_.workers().back().is_cpu()) launch_round(team_.workers().back(), round);
      if (pass && run_.mode == scenarios::Mode::blocking) team_.synchronize(Queue::compute);
    });
    if (pass) {
      timing_.trace.span("exchange", [&] { pass->finish(); });
      pass->count(timing_.result.counts);
    }
    if (returns) return_reactions(round);
  }

  void return_reactions(long round) {
    Exchange& exchange = returns_[round - 1];
    timing_.trace.span("compute", [&] { team_.synchronize(Queue::compute); });
    timing_.trace.span("exchange", [&] {
      exchange.start();
      exchange.finish();
    });
    exchange.count(timing_.result.counts);
    for (const Worker& worker : team_.workers()) {
      const long count = worker.bodies.clipped_to(pairs(round, round).sources).size();
      for (const TeamArray& reactions : returned_) {
        launch(*worker.device,
               AddLaunch{run_[scenarios::arguments::precision], worker.accelerations.data(),
                         reactions.at(worker, worker.bodies.first - block(0).first), count});
      }
    }
  }

  ForceLaunch forces_on(const Worker& worker, Range targets, Range sources, bool accumulate) const {
    const long skipped = std::min(targets.first - worker.bodies.first, worker.bodies.size());
    return {.precision = run_[scenarios::arguments::precision],
            .targets = positions_.at(worker, worker.bodies.first + skipped),
            .target_count = targets.size(),
            .sources = positions_.at(worker, sources.first),
            .source_count = sources.size(),
            .accelerations = worker.accelerations.at(skipped * scenarios::body_bytes(run_)),
            .accumulate = accumulate};
  }

  /// A CPU's task counts for each of its threads. A CPU that helps GPUs is not a worker of the run.
  void count_task(const Worker& worker) const {
    ++timing_.result.counts.tasks;
    if (worker.bodies.size() == 0) return;
    std::vector<long>& tasks = timing_.result.worker_tasks;
    if (!run_.on_gpu()) {
      for (long& count : tasks) ++count;
    } else if (const long index = &worker - team_.workers().data(); index < std::ssize(tasks)) {
      ++tasks[index];
    }
  }

  void launch_round(const Worker& worker, long round) {
    count_task(worker);
    const auto [targets, sources] = pairs(0, round);
    const bool among_own = symmetric_ && round == 0;
    ForceLaunch forces = forces_on(worker, worker.bodies.clipped_to(targets),
                                   among_own ? worker.bodies : sources, round > 0);
    forces.forces = run_[scenarios::arguments::forces];
    if (symmetric_ && round > 0) {
      forces.reactions = reactions_[&worker - team_.workers().data()].data();
    }
    launch(*worker.device, forces);
    if (!among_own) return;
    // Pairs between two workers of one rank are computed by both.
    for (const Range others :
         {Range{sources.first, worker.bodies.first}, Range{worker.bodies.end, sources.end}}) {
      if (others.size() > 0) launch(*worker.device, forces_on(worker, worker.bodies, others, true));
    }
  }

  void integrate(const Worker& worker) const {
    std::byte* positions = positions_.at(worker, worker.bodies.first);
    launch(*worker.device, IntegrateLaunch{run_[scenarios::arguments::precision], positions,
                                           positions, worker.velocities.data(),
                                           worker.accelerations.data(), worker.bodies.size()});
  }

  const Run& run_;
  Timing& timing_;
  int rank_ = rank_in(MPI_COMM_WORLD);
  bool symmetric_ = run_[scenarios::arguments::forces] == Forces::symmetric;
  Team team_;
  TeamArray positions_;
  std::optional<Allgather> allgather_;
  /// The exchanges that forward blocks: one for each round but the last.
  std::vector<Exchange> passes_;
  /// Reactions to send and reactions received: one buffer for each worker of the sending rank.
  std::vector<Mailbox> reactions_;
  std::vector<TeamArray> returned_;
  /// The exchanges that return reactions: one for each round but the first.
  std::vector<Exchange> returns_;
};

}  // namespace

bool is_written_by_hand(const Run& run) { return run.workload == scenarios::applications::nbody(); }

void measure_by_hand(const Request& request, const Devices& devices, Timing& timing) {
  const Run& run = request.run;
  // Refuse, before any work, a run with too many bodies to gather for the final check.
  if (devices.front()->computes())
    to_count(run[scenarios::arguments::bodies] * scenarios::body_bytes(run));
  Nbody nbody(run, devices, timing);
  timing.end_setup();
  nbody.load();
  nbody.step();
  nbody.load();
  timing.time([&] {
    for (long step = 0; step < run.steps; ++step) nbody.step();
  });
  if (!devices.front()->computes()) return;
  const HostBodies own = nbody.bodies();
  const HostBodies all{gathered(own.positions), gathered(own.velocities),
                       gathered(own.accelerations)};
  if (rank_in(MPI_COMM_WORLD) == 0) timing.result.answer = check_bodies(run, all);
  timing.result.energy = initial_energy(run);
}

}  // namespace orrery::real::mpi
