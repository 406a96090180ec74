#include "real/record/invocation.hpp"

// Collectives, and the calls that make communicators.

namespace orrery::recorder {
namespace {

/// Records a collective whose blocking form ends with its communicator. `fill` sets its sizes.
template <class Fill>
void collective(Invocation& call, Operation operation, std::size_t communicator_position,
                bool has_root, const Fill& fill) {
  if (!call.forward()) return;
  const auto& communicator = call.recorder.communicator(call.arguments[communicator_position]);
  if (communicator->is_inter || communicator->is_foreign) return call.keep();
  Transfer transfer{{.operation = operation, .communicator = communicator->index}, communicator};
  if (has_root)
    transfer.call.peer =
        communicator->world_rank(int_of(call.arguments[communicator_position - 1]));
  fill(transfer);
  call.start(std::move(transfer), communicator_position + 1);
}

constexpr bool has_root(Operation operation) {
  using enum Operation;
  return operation == bcast || operation == reduce || operation == gather || operation == scatter;
}

void on_barrier(Invocation& call) {
  collective(call, Operation::barrier, 0, false, [](Transfer&) {});
}

/// Handles a collective whose size is one count and datatype, at `count_position`. With
/// MPI_IN_PLACE the root of a gather or scatter ignores them, since its own part does not move.
template <Operation operation, std::size_t count_position, std::size_t communicator_position>
void of_one_count(Invocation& call) {
  collective(call, operation, communicator_position, has_root(operation), [&](Transfer& transfer) {
    const bool is_own_part = operation == Operation::gather || operation == Operation::scatter;
    if (is_own_part && call.arguments[count_position - 1] == call.abi.in_place) return;
    transfer.call.bytes = call.size_bytes(call.count_of(call.arguments[count_position]),
                                          call.arguments[count_position + 1]);
    transfer.call.buffer = call.buffer_at({0, count_position == 2 ? 1 : count_position - 1});
    if (operation == Operation::reduce_scatter)
      transfer.call.bytes *= std::ssize(transfer.communicator->peers);
  });
}

/// Handles a collective that has a count for each member.
template <Operation operation, std::size_t counts_position, std::size_t type_position,
          std::size_t communicator_position>
void of_many_counts(Invocation& call) {
  collective(call, operation, communicator_position, false, [&](Transfer& transfer) {
    const long members = std::ssize(transfer.communicator->peers);
    std::int64_t count = 0;
    for (long member = 0; member < members; ++member)
      count += call.count_in(call.arguments[counts_position], member);
    transfer.call.bytes = call.size_bytes(count, call.arguments[type_position]);
    transfer.call.buffer = call.buffer_at({counts_position - 1});
    if (operation == Operation::allgather) transfer.call.bytes /= members;
  });
}

/// Whether there is one count and type for all targets, or a count for each, or both for each.
enum class Sizes : std::uint8_t { equal, counts, types };

template <Sizes sizes, bool to_neighbours, std::size_t communicator_position>
void exchange_among(Invocation& call) {
  collective(call, Operation::exchange, communicator_position, false, [&](Transfer& transfer) {
    const std::size_t buffer = call.arguments[0] == call.abi.in_place ? 4 : 0;
    transfer.call.buffer = call.buffer_at({buffer});
    const Word counts = call.arguments[buffer + 1];
    const Word types = call.arguments[buffer + (sizes == Sizes::equal ? 2 : 3)];
    const Communicator& communicator = *transfer.communicator;
    std::vector<int> targets = communicator.peers;
    if (to_neighbours) {
      targets = neighbours_in(call.arguments[communicator_position], call.abi);
      for (int& target : targets) target = communicator.world_rank(target);
    }
    for (long index = 0; index < std::ssize(targets); ++index) {
      if (targets[index] == none) continue;
      const std::int64_t bytes = call.size_bytes(
          sizes == Sizes::equal ? call.count_of(counts) : call.count_in(counts, index),
          sizes == Sizes::types ? call.abi.handle_in(types, index) : types);
      if (bytes > 0) transfer.shares.push_back({targets[index], bytes});
    }
  });
}

/// Recorded as an allreduce, which is about the cost of agreeing on the new communicator's id. With
/// `among_members` the parent's other ranks take no part.
template <std::size_t new_position, bool among_members = false>
void make_communicator(Invocation& call) {
  if (!call.forward()) return;
  const Word made = call.abi.handle_in(call.arguments[new_position], 0);
  if (made != call.abi.no_communicator) {
    call.recorder.forget_communicator(made);
    call.recorder.communicator(made);
  } else if (among_members) {
    return;
  }
  const Communicator& all = *call.recorder.communicator(among_members ? made : call.arguments[0]);
  if (all.is_foreign) return call.keep();
  call.add({.operation = Operation::allreduce, .communicator = all.index, .bytes = sizeof(int)});
}

/// MPI_Comm_idup's copy cannot be queried yet, so it is registered when it is first used.
template <std::size_t request_position>
void start_copying_communicator(Invocation& call) {
  collective(call, Operation::barrier, 0, false,
             [&](Transfer&) { call.arguments[1] = call.arguments[request_position]; });
}

void free_communicator(Invocation& call) {
  call.recorder.forget_communicator(call.abi.handle_in(call.arguments[0], 0));
  call.forward();
}

using enum Operation;

constexpr auto on_bcast = of_one_count<bcast, 1, 4>;
constexpr auto on_reduce = of_one_count<reduce, 2, 6>;
constexpr auto on_allreduce = of_one_count<allreduce, 2, 5>;
constexpr auto on_scan = of_one_count<scan, 2, 5>;
constexpr auto on_reduce_scatter_block = of_one_count<reduce_scatter, 2, 5>;
constexpr auto on_reduce_scatter = of_many_counts<reduce_scatter, 2, 3, 5>;
constexpr auto on_gather = of_one_count<gather, 1, 7>;
constexpr auto on_gatherv = of_one_count<gather, 1, 8>;
constexpr auto on_scatter = of_one_count<scatter, 4, 7>;
constexpr auto on_scatterv = of_one_count<scatter, 5, 8>;
constexpr auto on_allgather = of_one_count<allgather, 4, 6>;
constexpr auto on_allgatherv = of_many_counts<allgather, 4, 6, 7>;
constexpr auto on_alltoall = of_one_count<alltoall, 4, 6>;
constexpr auto on_alltoallv = exchange_among<Sizes::counts, false, 8>;
constexpr auto on_alltoallw = exchange_among<Sizes::types, false, 8>;
constexpr auto on_neighbours = exchange_among<Sizes::equal, true, 6>;
constexpr auto on_neighbour_allgatherv = exchange_among<Sizes::equal, true, 7>;
constexpr auto on_neighbour_alltoallv = exchange_among<Sizes::counts, true, 8>;
constexpr auto on_neighbour_alltoallw = exchange_among<Sizes::types, true, 8>;

}  // namespace

/// Open MPI 4 has persistent collectives as an extension.
#define ORRERY_WRAP_COLLECTIVE(name, nonblocking_name, handler)                                   \
  ORRERY_EXPORT(MPIX_##name##_init, "MPIX_" #name "_init", intercept, handler, persistent, false) \
  ORRERY_WRAP_BOTH(name, handler, blocking)                                                       \
  ORRERY_WRAP_BOTH(nonblocking_name, handler, nonblocking)                                        \
  ORRERY_WRAP_BOTH(name##_init, handler, persistent)

ORRERY_WRAP_COLLECTIVE(Barrier, Ibarrier, on_barrier)
ORRERY_WRAP_COLLECTIVE(Bcast, Ibcast, on_bcast)
ORRERY_WRAP_COLLECTIVE(Reduce, Ireduce, on_reduce)
ORRERY_WRAP_COLLECTIVE(Allreduce, Iallreduce, on_allreduce)
ORRERY_WRAP_COLLECTIVE(Scan, Iscan, on_scan)
ORRERY_WRAP_COLLECTIVE(Exscan, Iexscan, on_scan)
ORRERY_WRAP_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, on_reduce_scatter_block)
ORRERY_WRAP_COLLECTIVE(Reduce_scatter, Ireduce_scatter, on_reduce_scatter)
ORRERY_WRAP_COLLECTIVE(Gather, Igather, on_gather)
ORRERY_WRAP_COLLECTIVE(Gatherv, Igatherv, on_gatherv)
ORRERY_WRAP_COLLECTIVE(Scatter, Iscatter, on_scatter)
ORRERY_WRAP_COLLECTIVE(Scatterv, Iscatterv, on_scatterv)
ORRERY_WRAP_COLLECTIVE(Allgather, Iallgather, on_allgather)
ORRERY_WRAP_COLLECTIVE(Allgatherv, Iallgatherv, on_allgatherv)
ORRERY_WRAP_COLLECTIVE(Alltoall, Ialltoall, on_alltoall)
ORRERY_WRAP_COLLECTIVE(Alltoallv, Ialltoallv, on_alltoallv)
ORRERY_WRAP_COLLECTIVE(Alltoallw, Ialltoallw, on_alltoallw)
ORRERY_WRAP_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, on_neighbours)
ORRERY_WRAP_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, on_neighbour_allgatherv)
ORRERY_WRAP_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, on_neighbours)
ORRERY_WRAP_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, on_neighbour_alltoallv)
ORRERY_WRAP_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, on_neighbour_alltoallw)

ORRERY_WRAP(Comm_dup, make_communicator<1>, blocking)
ORRERY_WRAP(Comm_dup_with_info, make_communicator<2>, blocking)
ORRERY_WRAP(Comm_idup, start_copying_communicator<2>, nonblocking)
ORRERY_WRAP(Comm_idup_with_info, start_copying_communicator<3>, nonblocking)
ORRERY_WRAP(Comm_create_from_group, (make_communicator<4, true>), blocking)
ORRERY_WRAP(Intercomm_create_from_groups, (make_communicator<7, true>), blocking)
ORRERY_WRAP(Comm_create, make_communicator<2>, blocking)
ORRERY_WRAP(Comm_create_group, (make_communicator<3, true>), blocking)
ORRERY_WRAP(Comm_split, make_communicator<3>, blocking)
ORRERY_WRAP(Comm_split_type, make_communicator<4>, blocking)
ORRERY_WRAP(Cart_create, make_communicator<5>, blocking)
ORRERY_WRAP(Cart_sub, make_communicator<2>, blocking)
ORRERY_WRAP(Graph_create, make_communicator<5>, blocking)
ORRERY_WRAP(Dist_graph_create, make_communicator<8>, blocking)
ORRERY_WRAP(Dist_graph_create_adjacent, make_communicator<9>, blocking)
ORRERY_WRAP(Intercomm_create, (make_communicator<5, true>), blocking)
ORRERY_WRAP(Intercomm_merge, make_communicator<2>, blocking)
ORRERY_WRAP(Comm_free, free_communicator, blocking)
ORRERY_WRAP(Comm_disconnect, free_communicator, blocking)

}  // namespace orrery::recorder
