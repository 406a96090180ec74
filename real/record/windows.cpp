#include <algorithm>

#include "real/record/invocation.hpp"

// One-sided transfers, and the calls that synchronise them.

namespace orrery::recorder {
namespace {

/// The tags of the empty messages by which a target admits an origin, and learns that it is done.
constexpr std::int32_t posted_tag = 0;
constexpr std::int32_t completed_tag = 1;

/// Makes the real call. Returns null if that fails, or if the window reaches into another job.
Window* forward_on_window(Invocation& call, std::size_t position) {
  if (!call.forward()) return nullptr;
  const auto known = call.recorder.windows.find(call.abi.handle(call.arguments.at(position)));
  if (known != call.recorder.windows.end()) return &known->second;
  call.keep();
  return nullptr;
}

Call call_on(const Window& window, Operation operation, std::int32_t peer = none,
             std::int32_t tag = none) {
  return {
      .operation = operation, .communicator = window.communicator->index, .peer = peer, .tag = tag};
}

/// Waits for the transfers to one rank, or with `none` for all.
void finish_transfers(Invocation& call, Window& window, std::int32_t target = none) {
  std::erase_if(window.unfinished, [&](const Request& request) {
    if (target != none && request.call.peer != target) return false;
    call.end_request(request, 0);
    return true;
  });
}

template <std::size_t communicator_position, std::size_t window_position>
void make_window(Invocation& call) {
  if (!call.forward()) return;
  Communicator own = *call.recorder.communicator(call.arguments[communicator_position]);
  if (own.is_foreign) return call.keep();
  call.add({.operation = Operation::allreduce, .communicator = own.index, .bytes = sizeof(int)});
  own.index = call.recorder.writer.add_communicator(own.peers);
  call.recorder.windows[call.abi.handle_in(call.arguments[window_position], 0)] = {
      std::make_shared<const Communicator>(std::move(own))};
}

template <std::size_t window_position>
void fence(Invocation& call) {
  Window* window = forward_on_window(call, window_position);
  if (window == nullptr) return;
  finish_transfers(call, *window);
  call.add(call_on(*window, Operation::barrier));
}

void free_window(Invocation& call) {
  const Word handle = call.arguments[1] = call.abi.handle_in(call.arguments[0], 0);
  fence<1>(call);
  call.recorder.windows.erase(handle);
}

/// The count comes just before the type, except in an atomic operation on one element.
template <Operation operation, std::size_t type_position, std::size_t target_position,
          std::size_t window_position, bool has_count = true>
void access_window(Invocation& call) {
  Window* window = forward_on_window(call, window_position);
  if (window == nullptr) return;
  const std::int32_t target =
      window->communicator->world_rank(int_of(call.arguments[target_position]));
  if (target == none) return call.start_unrecorded(window_position + 1);
  Transfer transfer{call_on(*window, operation, target), window->communicator};
  transfer.call.bytes =
      call.size_bytes(has_count ? call.count_of(call.arguments[type_position - 1]) : 1,
                      call.arguments[type_position]);
  if (call.manner() == Manner::nonblocking) return call.start(transfer, window_position + 1);
  window->unfinished.push_back(call.start_request(transfer));
}

template <bool has_target>
void flush(Invocation& call) {
  Window* window = forward_on_window(call, has_target ? 1 : 0);
  if (window == nullptr) return;
  const std::int32_t target =
      has_target ? window->communicator->world_rank(int_of(call.arguments[0])) : none;
  if (target != none || !has_target) finish_transfers(call, *window, target);
}

/// A lock takes a round trip. Who else holds it is not known, so its measured time is kept too.
void lock(Invocation& call) {
  const Window* window = forward_on_window(call, 3);
  if (window == nullptr) return;
  call.keep();
  const std::int32_t target = window->communicator->world_rank(int_of(call.arguments[1]));
  if (target != none) call.add(call_on(*window, Operation::get, target));
}

void signal_all(Invocation& call, const Window& window, Operation operation,
                const std::vector<int>& peers, std::int32_t tag) {
  for (const int peer : peers) call.add(call_on(window, operation, peer, tag));
}

template <bool is_target>
void start_epoch(Invocation& call) {
  Window* window = forward_on_window(call, 2);
  if (window == nullptr) return;
  std::vector<int>& peers = is_target ? window->origins : window->targets;
  peers = Group(call.recorder.openings.back(), call.abi).ranks_of(call.arguments[0]);
  signal_all(call, *window, is_target ? Operation::buffered_send : Operation::receive, peers,
             posted_tag);
}

void end_access(Invocation& call) {
  Window* window = forward_on_window(call, 0);
  if (window == nullptr) return;
  finish_transfers(call, *window);
  signal_all(call, *window, Operation::buffered_send, window->targets, completed_tag);
}

void end_exposure(Invocation& call) {
  const Window* window = forward_on_window(call, 0);
  if (window == nullptr) return;
  if (call.manner() == Manner::polling && *pointer_of<int>(call.arguments[1]) == 0)
    return call.found_nothing();
  signal_all(call, *window, Operation::receive, window->origins, completed_tag);
}

constexpr auto on_put = access_window<Operation::put, 2, 3, 7>;
constexpr auto on_get = access_window<Operation::get, 2, 3, 7>;
constexpr auto on_accumulate = access_window<Operation::put, 2, 3, 8>;
constexpr auto on_get_accumulate = access_window<Operation::get, 5, 6, 11>;
constexpr auto on_fetch_and_op = access_window<Operation::get, 2, 3, 6, false>;
constexpr auto on_compare_and_swap = access_window<Operation::get, 3, 4, 6, false>;

}  // namespace

ORRERY_WRAP_BOTH(Win_create, (make_window<4, 5>), blocking)
ORRERY_WRAP_BOTH(Win_allocate, (make_window<3, 5>), blocking)
ORRERY_WRAP_BOTH(Win_allocate_shared, (make_window<3, 5>), blocking)
ORRERY_WRAP(Win_create_dynamic, (make_window<1, 2>), blocking)
ORRERY_WRAP(Win_free, free_window, blocking)
ORRERY_WRAP_BOTH(Put, on_put, blocking)
ORRERY_WRAP_BOTH(Rput, on_put, nonblocking)
ORRERY_WRAP_BOTH(Get, on_get, blocking)
ORRERY_WRAP_BOTH(Rget, on_get, nonblocking)
ORRERY_WRAP_BOTH(Accumulate, on_accumulate, blocking)
ORRERY_WRAP_BOTH(Raccumulate, on_accumulate, nonblocking)
ORRERY_WRAP_BOTH(Get_accumulate, on_get_accumulate, blocking)
ORRERY_WRAP_BOTH(Rget_accumulate, on_get_accumulate, nonblocking)
ORRERY_WRAP(Fetch_and_op, on_fetch_and_op, blocking)
ORRERY_WRAP(Compare_and_swap, on_compare_and_swap, blocking)
ORRERY_WRAP(Win_fence, fence<1>, blocking)
ORRERY_WRAP(Win_post, start_epoch<true>, blocking)
ORRERY_WRAP(Win_start, start_epoch<false>, blocking)
ORRERY_WRAP(Win_complete, end_access, blocking)
ORRERY_WRAP(Win_wait, end_exposure, blocking)
ORRERY_WRAP(Win_test, end_exposure, polling)
ORRERY_WRAP(Win_lock, lock, blocking)
ORRERY_WRAP(Win_unlock, flush<true>, blocking)
ORRERY_WRAP(Win_unlock_all, flush<false>, blocking)
ORRERY_WRAP(Win_flush, flush<true>, blocking)
ORRERY_WRAP(Win_flush_all, flush<false>, blocking)
ORRERY_WRAP(Win_flush_local, flush<true>, blocking)
ORRERY_WRAP(Win_flush_local_all, flush<false>, blocking)

}  // namespace orrery::recorder
