#include "model/schedule/messages.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::model {
namespace {

using scenarios::Direction;
using Pace = LikeNodes::Pace;

/// A smaller copy is over before it could contend with another.
constexpr double least_contending_bytes = 1024;

}  // namespace

Messages::Messages(const scenarios::Run& run, Window window, const Placement& placement,
                   Schedule& schedule, Network& network, const TransferCosts& costs, Noise& noise)
    : run_(run),
      window_(window),
      placement_(placement),
      schedule_(schedule),
      network_(network),
      costs_(costs),
      noise_(noise),
      hosts_(network.platform().allocation(run.all_nodes())),
      cards_(window.nodes, no_resource) {}

double Messages::count(long bytes, const Multiple& multiple) {
  const double messages = multiple.copies * multiple.rounds;
  schedule_.amounts.messages += multiple.nodes * messages * static_cast<double>(multiple.fragments);
  schedule_.amounts.message_bytes += multiple.nodes * messages * static_cast<double>(bytes);
  return messages * static_cast<double>(bytes);
}

const Route& Messages::add_shift(long distance, Pace pace) {
  return like_nodes_.add(
      1, [&](long node) { return (node + distance) % run_.nodes; }, pace, Network::Cards::one);
}

void Messages::expect_all_to_all() {
  if (window_.is_whole() || all_to_all_.route != nullptr) return;
  constexpr long least_shifts = 32;
  constexpr long enough_routes = 1 << 17;
  const long others = run_.nodes - 1;
  const long shifts = std::min(std::max(enough_routes / run_.nodes, least_shifts), others);
  for (long shift = 0; shift < shifts; ++shift) {
    const Route& route =
        add_shift(scenarios::sampled_distance(shift, shifts, others), Pace::longest);
    if (shift == shifts / 2) all_to_all_.route = &route;
  }
  all_to_all_.load = like_nodes_.take_load(window_.nodes);
}

Messages::FoldedRoute Messages::folded_route(long from_node, long to_node, long bytes) {
  if (all_to_all_.route != nullptr) return all_to_all_;
  const long distance = (to_node - from_node + run_.nodes) % run_.nodes;
  const Pace pace = costs_.is_rendezvous(bytes) ? Pace::longest
                    : window_.is_ring           ? Pace::mean
                                                : Pace::slowest_path;
  FoldedRoute& known = shifts_[pace == Pace::longest ? distance : -distance];
  if (known.route == nullptr) {
    known.route = &add_shift(distance, pace);
    known.load = like_nodes_.take_load(window_.nodes);
  }
  return known;
}

Op Messages::send(long from_node, long to_node, long bytes, After after, Multiple multiple) {
  if (from_node != to_node && !window_.is_whole()) {
    const auto [folded, load] = folded_route(from_node, to_node, bytes);
    return send_over(*folded, bytes, after, multiple, noise_.link_draw(), load);
  }
  if (from_node != to_node)
    return send_over(route(from_node, to_node), bytes, after, multiple, noise_.link_draw());
  count(bytes, multiple);
  return schedule_.add(multiple.copies * multiple.rounds *
                           costs_.through_memory(placement_.hardware(from_node), bytes),
                       after);
}

Op Messages::send_between_ranks(long from_rank, long to_rank, long bytes, bool on_gpus, After after,
                                Multiple multiple) {
  const long from = placement_.node_of_rank(from_rank);
  const long to = placement_.node_of_rank(to_rank);
  if (from != to) return send(from, to, bytes, after, multiple);
  if (on_gpus && placement_.has_own_gpu(from)) {
    const ParameterId overhead = costs_.copy_piece(Direction::between_devices).overhead;
    return send_over_gpu_links(from_rank, to_rank, bytes,
                               {overhead, Part::copies, costs_.value(overhead)}, after, multiple);
  }
  const platforms::Node& node = placement_.hardware(from);
  const bool can_contend = static_cast<double>(run_.ranks_per_node) * node.memory.bytes_per_second >
                               costs_.shared_memory_bytes_per_second(node) &&
                           multiple.copies * static_cast<double>(bytes) >= least_contending_bytes;
  return can_contend ? send_through_memory(to_rank, bytes, after, multiple)
                     : send(from, to, bytes, after, multiple);
}

Op Messages::send_over(const Route& route, long bytes, After after, Multiple multiple,
                       double jitter, double load) {
  const double all_bytes = count(bytes, multiple);
  Cost latency = costs_.network_latency(route, bytes, jitter);
  if (multiple.rounds != 1) latency = multiple.rounds * latency;
  if (bytes == 0 || route.links.empty()) return schedule_.add(latency, after);
  const ParameterId efficiency = costs_.network_piece(bytes).efficiency;
  return schedule_.add(latency, {&route, load * all_bytes / costs_.value(efficiency), efficiency},
                       after);
}

const Link& Messages::link(Port port, long owner, double bytes_per_second) {
  const Link*& known = links_[4 * owner + static_cast<long>(port)];
  if (known == nullptr) known = &schedule_.add_link(bytes_per_second);
  return *known;
}

// The receiver's core does the copying, so its messages share that core as well as the memory.
Op Messages::send_through_memory(long to_rank, long bytes, After after, const Multiple& multiple) {
  const long node = placement_.node_of_rank(to_rank);
  const platforms::Node& hardware = placement_.hardware(node);
  memory_routes_.resize(window_.nodes * run_.ranks_per_node);
  const Route*& route = memory_routes_[to_rank];
  if (route == nullptr) {
    const double bytes_per_second = hardware.memory.bytes_per_second;
    route = &schedule_.add_route(
        {.kind = Route::inside_node,
         .from_node = node,
         .bytes_per_second = bytes_per_second,
         .links = {&link(Port::core, to_rank, bytes_per_second),
                   &link(Port::memory, node, costs_.shared_memory_bytes_per_second(hardware))}});
  }
  const ParameterId efficiency = costs_.memory_piece(bytes).efficiency;
  return schedule_.add(multiple.rounds * costs_.memory_latency(hardware, bytes),
                       {route, count(bytes, multiple) / costs_.value(efficiency), efficiency,
                        costs_.memory_contention()},
                       after);
}

// Each GPU sends and receives at the bandwidth of one link, to and from all its peers together.
Op Messages::send_over_gpu_links(long from_rank, long to_rank, long bytes, const Cost& overhead,
                                 After after, Multiple multiple) {
  const long node = placement_.node_of_rank(from_rank);
  const platforms::InnerLink& peers = placement_.hardware(node).gpu_to_gpu;
  Cost latency(no_parameter, Part::copies, peers.latency_seconds);
  latency = multiple.rounds * latency.add(overhead);
  const double all_bytes = count(bytes, multiple);
  if (bytes == 0) return schedule_.add(latency, after);
  const Route*& route = gpu_routes_[from_rank << 32 | to_rank];
  if (route == nullptr) {
    const long gpus = run_.workers_per_rank();
    const auto port = [&](Port kind, long rank) {
      return &link(kind, node * placement_.workers_a_node() + placement_.device_of(rank * gpus),
                   static_cast<double>(gpus) * peers.bytes_per_second);
    };
    route = &schedule_.add_route(
        {.kind = Route::inside_node,
         .from_node = node,
         .bytes_per_second = peers.bytes_per_second,
         .links = {port(Port::out_of_gpu, from_rank), port(Port::into_gpu, to_rank)}});
  }
  const ParameterId efficiency = costs_.copy_piece(Direction::between_devices).efficiency;
  return schedule_.add(latency, {route, all_bytes / costs_.value(efficiency), efficiency}, after);
}

Op Messages::send_along_tree(long node, long ranks, long bytes, const Cost& each, After after) {
  if (bytes > 0) count(bytes, {.copies = static_cast<double>(ranks - 1)});
  const double levels = std::ceil(std::log2(static_cast<double>(ranks)));
  return schedule_.add(levels * (each + costs_.through_memory(placement_.hardware(node), bytes)),
                       after);
}

Op Messages::pass_card(long node, double messages, Op ready) {
  const long cards = placement_.hardware(node).cards;
  if (messages == 0 || run_.ranks_per_node <= cards) return no_op;
  if (cards_[node] == no_resource) cards_[node] = schedule_.add_resource(cards);
  return schedule_.add(messages * costs_.card(), {ready}, {}, cards_[node]);
}

Cost Messages::signal(long from_node, long to_node) {
  if (from_node == to_node) return costs_.through_memory(placement_.hardware(from_node), 0);
  return costs_.network_latency(route(from_node, to_node), 0, noise_.link_draw());
}

Cost Messages::injection(long from_node, long to_node, double bytes) {
  if (from_node == to_node) return {};
  return {no_parameter, Part::bandwidth, bytes / route(from_node, to_node).bytes_per_second};
}

}  // namespace orrery::model
