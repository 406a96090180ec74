#include "model/lockstep/traffic.hpp"

#include <algorithm>
#include <cmath>

#include "model/mpi/exchange.hpp"
#include "scenarios/exchange.hpp"

namespace orrery::model::lockstep {
namespace {

using scenarios::Direction;

const Cost& longer(const Cost& a, const Cost& b) { return a.seconds() >= b.seconds() ? a : b; }

template <class Items, class Value>
double most(const Items& items, Value value) {
  return std::invoke(value, std::ranges::max(items, {}, value));
}

}  // namespace

Traffic::Traffic(const Job& job, Network& network, ParameterId collisions, bool splits)
    : job_(job),
      network_(network),
      collisions_(collisions),
      splits_(splits),
      hosts_(network.platform().allocation(job.run.nodes)) {}

Traffic::Round Traffic::new_round() const {
  return {std::vector<Rank>(job_.run.ranks()), std::vector<Node>(job_.run.nodes)};
}

void Traffic::add(long from_rank, long to_rank, long bytes, double copies) {
  const long chunks = splits_ ? scenarios::transfer_chunks(job_.run, bytes) : 1;
  const double messages = copies * static_cast<double>(chunks);
  const double all_bytes = copies * static_cast<double>(bytes);
  Rank& sender = round_.ranks[from_rank];
  Rank& receiver = round_.ranks[to_rank];
  sender.out.add(messages, all_bytes);
  receiver.in.add(copies, all_bytes);
  round_.most_chunks = std::max(round_.most_chunks, chunks);
  const std::pair nodes(job_.placement.node_of_rank(from_rank),
                        job_.placement.node_of_rank(to_rank));
  if (nodes.first == nodes.second) {
    sender.local_bytes_out += all_bytes;
    receiver.local_bytes_in += all_bytes;
    round_.nodes[nodes.first].local_bytes += all_bytes;
    round_.largest_local_bytes = std::max(round_.largest_local_bytes, bytes);
    return;
  }
  if (nodes != round_.pair) trace_pair();
  round_.pair = nodes;
  round_.pair_bytes += all_bytes;
  round_.pair_largest_bytes = std::max(round_.pair_largest_bytes, bytes);
  round_.nodes[nodes.first].leaving_messages += messages;
  round_.largest_remote_bytes = std::max(round_.largest_remote_bytes, bytes);
}

void Traffic::trace_pair() {
  const auto [from, to] = std::exchange(round_.pair, {-1, -1});
  if (from < 0) return;
  const double bytes = std::exchange(round_.pair_bytes, 0);
  const auto largest_bytes = static_cast<double>(std::exchange(round_.pair_largest_bytes, 0));
  const Route route = network_.trace(hosts_[from], hosts_[to], hops_);
  const Route& slowest = round_.slowest_route;
  if (route.latency_seconds + route.queueing_seconds >=
      slowest.latency_seconds + slowest.queueing_seconds)
    round_.slowest_route = route;
  if (hops_.empty()) return;
  round_.longest_seconds = std::max(round_.longest_seconds, largest_bytes / route.bytes_per_second);
  round_.longest_card_seconds =
      std::max(round_.longest_card_seconds, largest_bytes * job_.placement.hardware(from).cards /
                                                hops_.front().bytes_per_second);
  std::vector<double>& busy_seconds = round_.link_seconds;
  for (const Network::Hop& hop : hops_) {
    if (!hop.shared) continue;
    if (hop.link >= std::ssize(busy_seconds)) busy_seconds.resize(2 * hop.link + 1);
    busy_seconds[hop.link] += bytes / hop.bytes_per_second;
    if (&hop != &hops_.front() && &hop != &hops_.back())
      round_.inner_link_seconds = std::max(round_.inner_link_seconds, busy_seconds[hop.link]);
  }
  if (hops_.size() > 2) round_.crossing_seconds += bytes / route.bytes_per_second;
}

double Traffic::most_bytes_out() const {
  return most(round_.ranks, [](const Rank& rank) { return rank.out.bytes; });
}

double Traffic::most_bytes_in() const {
  return most(round_.ranks, [](const Rank& rank) { return rank.in.bytes; });
}

Cost Traffic::over_network(const Manner& manner) const {
  if (round_.largest_remote_bytes < 0) return {};
  const long bytes = round_.largest_remote_bytes / round_.most_chunks;
  double seconds =
      std::max(round_.longest_seconds, manner.is_kernel ? 0 : round_.longest_card_seconds);
  for (const double busy_seconds : round_.link_seconds) seconds = std::max(seconds, busy_seconds);
  const ParameterId efficiency = costs_.network_piece(bytes).efficiency;
  Cost cost = static_cast<double>(round_.most_chunks) *
              costs_.network_latency(round_.slowest_route, bytes, manner.jitter);
  cost.add(efficiency, Part::bandwidth, seconds / costs_.value(efficiency));
  if (collisions_ == no_parameter) return cost;
  const double colliding_seconds =
      costs_.value(collisions_) * round_.crossing_seconds / static_cast<double>(job_.run.nodes);
  const double added_seconds =
      (round_.inner_link_seconds + colliding_seconds - seconds) / costs_.value(efficiency);
  cost.add(collisions_, Part::bandwidth, added_seconds);
  cost.add(efficiency, Part::shared, added_seconds);
  return cost;
}

Cost Traffic::inside_nodes(const Manner& manner) const {
  const long bytes = round_.largest_local_bytes;
  if (bytes < 0) return {};
  const double bytes_in = most(round_.ranks, &Rank::local_bytes_in);
  if (manner.on_gpus && job_.placement.has_own_gpu(0)) {
    const Piece& piece = costs_.copy_piece(Direction::between_devices);
    // Ranks that share a GPU share its links, and a rank with several has them all.
    const double ranks_a_gpu = static_cast<double>(job_.run.ranks_per_node) /
                               static_cast<double>(job_.run.workers_per_node);
    const double port_bytes =
        std::max(ranks_a_gpu * std::max(bytes_in, most(round_.ranks, &Rank::local_bytes_out)),
                 static_cast<double>(bytes));
    Cost cost(no_parameter, Part::copies, hardware_.gpu_to_gpu.latency_seconds);
    cost.add(piece.overhead, Part::copies, manner.is_kernel ? 0 : costs_.value(piece.overhead));
    cost.add(piece.efficiency, Part::copies,
             port_bytes / hardware_.gpu_to_gpu.bytes_per_second / costs_.value(piece.efficiency));
    return cost;
  }
  const ParameterId efficiency = costs_.memory_piece(bytes).efficiency;
  const double core_seconds = bytes_in / hardware_.memory.bytes_per_second;
  const double memory_seconds =
      most(round_.nodes, &Node::local_bytes) / costs_.shared_memory_bytes_per_second(hardware_);
  const double seconds = std::max(core_seconds, memory_seconds) / costs_.value(efficiency);
  Cost cost = costs_.memory_latency(hardware_, bytes);
  cost.add(efficiency, Part::copies, seconds);
  if (memory_seconds > core_seconds) cost.add(costs_.memory_contention(), Part::shared, seconds);
  return cost;
}

Cost Traffic::on_rank(Amount Rank::* side, const Cost& each, bool is_staged) const {
  const double messages =
      most(round_.ranks, [&](const Rank& rank) { return (rank.*side).messages; });
  Cost cost = messages * each;
  if (!is_staged) return cost;
  const Direction direction = side == &Rank::out ? Direction::to_host : Direction::to_device;
  // If a message is in chunks, all but one of their copies overlap with the transfer.
  if (round_.most_chunks > 1) {
    const long bytes = std::max(round_.largest_local_bytes, round_.largest_remote_bytes);
    return cost.add(mpi::staging(job_, 0, direction, bytes / round_.most_chunks));
  }
  const double bytes = most(round_.ranks, [&](const Rank& rank) { return (rank.*side).bytes; });
  return cost.add(mpi::staging(job_, 0, direction, std::lround(bytes / messages)), messages);
}

CriticalPath Traffic::take(const Manner& manner) {
  trace_pair();
  CriticalPath path;
  for (const Rank& rank : round_.ranks) {
    path.amounts.messages += rank.out.messages;
    path.amounts.message_bytes += rank.out.bytes;
  }
  if (path.amounts.messages == 0) return path;
  Cost card;
  if (job_.run.ranks_per_node > hardware_.cards)
    card = most(round_.nodes, &Node::leaving_messages) / hardware_.cards * costs_.card();
  const Cost posting = on_rank(&Rank::out, manner.send, manner.is_staged);
  Cost travel = longer(over_network(manner), inside_nodes(manner));
  if (const auto chunks = static_cast<double>(round_.most_chunks); chunks > 1) {
    const auto bytes =
        static_cast<double>(std::max(round_.largest_local_bytes, round_.largest_remote_bytes));
    travel = Cost(longer(travel, (chunks - 1) * mpi::staging(job_, 0, Direction::to_host,
                                                             std::lround(bytes / chunks))));
  }
  const Cost& start = longer(posting, card);
  path.add(manner.streams ? longer(start, travel) : start + travel);
  path.add(on_rank(&Rank::in, manner.receive, manner.is_staged));
  round_ = new_round();
  return path;
}

}  // namespace orrery::model::lockstep
