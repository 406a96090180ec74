#include "model/lockstep/communication.hpp"

#include <algorithm>
#include <numeric>

#include "model/costs/collective_costs.hpp"
#include "model/mpi/collective.hpp"
#include "scenarios/applications/collectives.hpp"

namespace orrery::model::lockstep {
namespace {

using namespace scenarios;

/// Budgets: the scheduled operations for a collective of all ranks, and the counted messages for a
/// collective along the lines of a grid.
constexpr long call_operations = 8'000;
constexpr long counted_messages = 1 << 17;
constexpr long least_rounds = 8;
constexpr long most_distinct_rounds = 64;

/// The lines of ranks in a grid, each of which makes its own collective call.
class Lines {
 public:
  Lines(const Grid& grid, std::optional<int> axis)
      : members_(axis ? grid.sides[*axis] : grid.ranks()),
        stride_(axis ? grid.stride(*axis) : 1),
        count_(grid.ranks() / members_) {}

  long members() const { return members_; }
  long rank_of(long line, long member) const {
    return line / stride_ * stride_ * members_ + line % stride_ + member * stride_;
  }

  /// Adds the deliveries on every line, ordered so that those between two nodes are consecutive.
  void send(const std::vector<Delivery>& deliveries, double copies, Traffic& traffic) const {
    for (long first = 0; first < count_; first += stride_) {
      for (const Delivery& delivery : deliveries) {
        const long from = rank_of(first, delivery.from);
        const long to = rank_of(first, delivery.to);
        const long bytes = delivery.piece.size();
        for (long beside = 0; beside < stride_; ++beside)
          traffic.add(from + beside, to + beside, bytes, copies);
      }
    }
  }

 private:
  long members_;
  long stride_;
  long count_;
};

/// Adds one phase of an algorithm. If its turns are alike, only a sample of them is timed.
void add_phase(CriticalPath& path, const Phase& phase, const Lines& lines, long affordable,
               const CollectiveCosts& costs, Traffic::Manner manner, Traffic& traffic) {
  manner.streams = phase.order == Phase::at_once;
  const long all = manner.streams ? phase.rounds : phase.turns();
  const bool are_distinct = phase.order == Phase::distinct && phase.segments == 1;
  const long count = std::min(all, are_distinct ? most_distinct_rounds : affordable);
  const double weight = static_cast<double>(all) / static_cast<double>(count);
  std::vector<Delivery> deliveries;
  const Deliver list = [&](const Delivery& delivery) { deliveries.push_back(delivery); };
  for (long sample = 0; sample < count; ++sample) {
    const long turn = sampled_distance(sample, count, all) - 1;
    if (manner.streams) {
      phase.deliveries(turn, 0, {0, lines.members()}, list);
      if (sample + 1 < count) continue;
    } else {
      phase.deliveries_in_turn(turn, {0, lines.members()}, list);
    }
    lines.send(deliveries, manner.streams ? weight : 1, traffic);
    Cost on_ranks = costs.round;
    if (std::ranges::any_of(deliveries, &Delivery::combines))
      on_ranks.add(costs.combine_byte, traffic.most_bytes_in());
    if (phase.packed_block > 0) {
      const double bytes = traffic.most_bytes_out() + traffic.most_bytes_in();
      on_ranks.add(costs.pack_byte, bytes);
      on_ranks.add(costs.pack_block, bytes / static_cast<double>(phase.packed_block));
    }
    path.add(traffic.take(manner).add(on_ranks), manner.streams ? 1 : weight);
    deliveries.clear();
  }
}

}  // namespace

Communication::Communication(Job& job, CostModel& model, Network& network, std::optional<long> seed,
                             const Grid& grid)
    : job_(job), model_(model), network_(network), seed_(seed), grid_(grid) {
  if (const Parameter* known = model.parameters.find(collisions_name);
      known && network.is_fat_tree())
    collisions_ = model.parameters.obtain(*known);
}

CriticalPath Communication::of(const Exchanging& exchanging) {
  std::vector<double> key{exchanging.sends_empty ? 1.0 : 0.0};
  for (const std::vector<Neighbour>& stage : exchanging.stages) {
    key.push_back(static_cast<double>(stage.size()));
    for (const auto& [offset, bytes] : stage) {
      if (bytes.varies()) return exchange(exchanging);
      key.insert(key.end(), offset.begin(), offset.end());
      key.push_back(bytes.mean());
    }
  }
  const auto [known, is_new] = exchanges_.try_emplace(key);
  if (is_new) known->second = exchange(exchanging);
  return known->second;
}

CriticalPath Communication::exchange(const Exchanging& exchanging) {
  const Run& run = job_.run;
  Traffic::Manner manner{.send = job_.costs.transfers.send(run.mode),
                         .receive = job_.costs.transfers.receive(),
                         .on_gpus = mpi::is_direct(job_),
                         .is_staged = run.on_gpu() && !mpi::is_direct(job_)};
  Traffic traffic(job_, network_, collisions_, true);
  CriticalPath path;
  for (const std::vector<Neighbour>& stage : exchanging.stages) {
    // A rank waits for the latest of the messages that it sends and receives concurrently.
    const std::size_t together = run.mode == Mode::blocking ? 1 : stage.size();
    manner.jitter = job_.noise.worst_link_draw(2 * static_cast<double>(together));
    for (const Neighbour& neighbour : stage) {
      Triple place{};
      for (long rank = 0; rank < grid_.ranks(); ++rank) {
        if (const auto to = exchanging.receiver(grid_, rank, place, neighbour))
          traffic.add(rank, *to, static_cast<long>(neighbour.bytes[rank]));
        for (int axis = 0; axis < max_axes && ++place[axis] == grid_.sides[axis]; ++axis)
          place[axis] = 0;
      }
      if (run.mode == Mode::blocking) path.add(traffic.take(manner), 1);
    }
    path.add(traffic.take(manner), 1);
  }
  return path;
}

const CriticalPath& Communication::of(const Collecting& collecting) {
  const auto [known, is_new] = collectives_.try_emplace(collecting);
  const long members = collecting.members(grid_);
  if (is_new && members > 1) {
    const bool fills_like_nodes =
        members == job_.run.nodes * job_.run.ranks_per_node && job_.placement.nodes_are_alike();
    known->second = fills_like_nodes ? as_a_probe(collecting) : round_by_round(collecting);
  }
  return known->second;
}

// Uses the same schedule as a benchmark of the collective, so that its measurements apply here.
CriticalPath Communication::as_a_probe(const Collecting& collecting) {
  Job alone(model_, network_, job_.run, seed_);
  alone.call_operations = call_operations;
  std::vector<long> ranks(grid_.ranks());
  std::iota(ranks.begin(), ranks.end(), 0);
  mpi::PerRank ready(ranks.size(), no_op);
  mpi::add_collective(alone,
                      {.kind = collecting.kind,
                       .bytes = collecting.bytes,
                       .library = job_.run[arguments::library],
                       .algorithm = collecting.algorithm},
                      ranks, ready);
  alone.end_step();
  job_.algorithms.merge(alone.algorithms);
  CriticalPath path =
      critical_path_until(1, alone.schedule, execute_with_fair_sharing(alone.schedule));
  // Schedules do not model route collisions, so add them if bandwidth matters.
  constexpr double notable_share = 0.05;
  if (collisions_ == no_parameter ||
      path.part_seconds[static_cast<std::size_t>(Part::bandwidth)] < notable_share * path.seconds)
    return path;
  const std::vector<double> seconds = round_by_round(collecting).parameter_seconds;
  return collisions_ < seconds.size()
             ? path.add(Cost(collisions_, Part::bandwidth, seconds[collisions_]))
             : path;
}

CriticalPath Communication::round_by_round(const Collecting& collecting) {
  const Lines lines(grid_, collecting.axis);
  const Library library = job_.run[arguments::library];
  CollectiveCall call{
      collecting.kind, collecting.algorithm,
      NodesOfMembers::of(
          lines.members(),
          [&](long member) { return job_.placement.node_of_rank(lines.rank_of(0, member)); }),
      collecting.bytes};
  mpi::choose_algorithm(job_, call, library);
  const bool on_gpus = mpi::stays_on_gpus(job_, library);
  const CollectiveCosts costs(job_.costs, library, call.kind, on_gpus);
  CriticalPath path;
  path.add(costs.call);
  if (vector_size(call.kind, 1, 2) > 1) path.add(costs.pack_byte, static_cast<double>(call.size));
  if (!on_gpus && call.size > 0) {
    path.add(mpi::staging(job_, 0, Direction::to_host,
                          input_size(call.kind, call.size, lines.members(), 0)));
    path.add(mpi::staging(job_, 0, Direction::to_device,
                          result_range(call.kind, call.size, lines.members(), 0).size()));
  }
  Traffic traffic(job_, network_, collisions_, false);
  for (const Phase& phase : plan_of(call)) {
    add_phase(path, phase, lines, std::max(counted_messages / grid_.ranks(), least_rounds), costs,
              {.send = costs.send,
               .receive = costs.receive,
               .on_gpus = on_gpus,
               .is_kernel = library == Library::nccl,
               .jitter = job_.noise.worst_link_draw(mpi::rivals_in(phase, lines.members()))},
              traffic);
  }
  return path;
}

}  // namespace orrery::model::lockstep
