#include "real/record/invocation.hpp"

// Sends, receives and probes.

namespace orrery::recorder {
namespace {

/// Returns nullopt if the peer is MPI_PROC_NULL, or a process of another job.
std::optional<Transfer> message_of(Invocation& call, Operation operation, Word peer, Word tag,
                                   Word handle) {
  if (int_of(peer) == call.abi.no_process || call.abi.handle(handle) == call.abi.no_communicator)
    return std::nullopt;
  const auto& communicator = call.recorder.communicator(handle);
  if (communicator->is_foreign) return std::nullopt;
  const Transfer transfer{{.operation = operation,
                           .communicator = communicator->index,
                           .peer = communicator->world_rank(int_of(peer)),
                           .tag = std::max(int_of(tag), none)},
                          communicator};
  call.waits_for(transfer.call);
  return transfer;
}

/// Ends a call that has no message to record.
void pass_over(Invocation& call, Word communicator, std::size_t request_position) {
  if (call.recorder.communicator(communicator)->is_foreign) call.keep();
  if (call.manner() != Manner::polling) call.start_unrecorded(request_position);
}

void resolve_wildcards(Transfer& transfer, const Invocation& call, std::size_t status_position) {
  const auto [source, tag] = call.abi.envelope_in(call.arguments.at(status_position));
  transfer.call.peer = transfer.communicator->world_rank(source);
  transfer.call.tag = tag;
}

template <Operation operation>
void record_send(Invocation& call) {
  const auto [buffer, count, type, target, tag, communicator] = call.first<6>();
  std::optional<Transfer> transfer = message_of(call, operation, target, tag, communicator);
  if (!call.forward()) return;
  if (!transfer) return pass_over(call, communicator, 6);
  transfer->call.bytes = call.size_bytes(call.count_of(count), type);
  transfer->call.buffer = call.buffer_at({0});
  call.start(*transfer, 6);
}

void record_receive(Invocation& call) {
  const auto [buffer, count, type, source, tag, communicator] = call.first<6>();
  std::optional<Transfer> transfer =
      message_of(call, Operation::receive, source, tag, communicator);
  const bool blocks = call.manner() == Manner::blocking;
  if (blocks) call.need_statuses(6);
  if (!call.forward()) return;
  if (!transfer) return pass_over(call, communicator, 6);
  if (blocks) resolve_wildcards(*transfer, call, 6);
  call.start(*transfer, 6);
}

/// MPI_Sendrecv_replace lacks the receive's buffer, count and type.
template <std::size_t source_position>
void send_and_receive(Invocation& call) {
  const auto [buffer, count, type, target, tag] = call.first<5>();
  const Word communicator = call.arguments[source_position + 2];
  const std::size_t last = source_position + 3;
  std::optional<Transfer> out = message_of(call, Operation::send, target, tag, communicator);
  std::optional<Transfer> in = message_of(call, Operation::receive, call.arguments[source_position],
                                          call.arguments[source_position + 1], communicator);
  const bool blocks = call.manner() == Manner::blocking;
  if (blocks) call.need_statuses(last);
  if (!call.forward()) return;
  if (!out && !in) return pass_over(call, communicator, last);
  if (out) out->call.bytes = call.size_bytes(call.count_of(count), type);
  if (out) out->call.buffer = call.buffer_at({0});
  if (!blocks) {
    if (in) call.start(*in, last);
    if (out) call.start(*out, last);
    if (in && out)
      std::prev(call.recorder.requests.upper_bound(call.abi.handle_in(call.arguments[last], 0)))
          ->second.ends_with_previous = true;
    return;
  }
  const std::optional<Request> sent = out ? std::optional(call.start_request(*out)) : std::nullopt;
  if (in) {
    resolve_wildcards(*in, call, last);
    call.add(in->call);
  }
  if (sent) call.end_request(*sent, call.arguments[last]);
}

/// A probe that `takes` the message, as MPI_Mprobe does, is the start of its receive.
template <bool takes>
void record_probe(Invocation& call) {
  const auto [source, tag, communicator, flag] = call.first<4>();
  const bool polls = call.manner() == Manner::polling;
  const std::size_t status_position = 3 + (polls ? 1 : 0) + (takes ? 1 : 0);
  std::optional<Transfer> transfer = message_of(call, Operation::probe, source, tag, communicator);
  call.need_statuses(status_position);
  if (!call.forward()) return;
  if (!transfer) return pass_over(call, communicator, 0);
  if (polls && *pointer_of<int>(flag) == 0) return call.found_nothing();
  resolve_wildcards(*transfer, call, status_position);
  call.add(transfer->call);
  if (!takes) return;
  transfer->call.operation = Operation::receive;
  call.recorder.probed.insert_or_assign(call.abi.handle_in(call.arguments[status_position - 1], 0),
                                        call.start_request(*transfer));
}

void receive_probed(Invocation& call) {
  const auto [buffer, count, type, message, status_or_request] = call.first<5>();
  const auto probed = call.recorder.probed.extract(call.abi.handle_in(message, 0));
  if (!call.forward()) return;
  if (probed.empty()) return call.keep();
  if (call.manner() == Manner::blocking)
    return call.end_request(probed.mapped(), status_or_request);
  call.recorder.requests.emplace(call.abi.handle_in(status_or_request, 0), probed.mapped());
}

}  // namespace

ORRERY_WRAP_BOTH(Send, record_send<Operation::send>, blocking)
ORRERY_WRAP_BOTH(Isend, record_send<Operation::send>, nonblocking)
ORRERY_WRAP_BOTH(Send_init, record_send<Operation::send>, persistent)
ORRERY_WRAP_BOTH(Rsend, record_send<Operation::send>, blocking)
ORRERY_WRAP_BOTH(Irsend, record_send<Operation::send>, nonblocking)
ORRERY_WRAP_BOTH(Rsend_init, record_send<Operation::send>, persistent)
ORRERY_WRAP_BOTH(Ssend, record_send<Operation::synchronous_send>, blocking)
ORRERY_WRAP_BOTH(Issend, record_send<Operation::synchronous_send>, nonblocking)
ORRERY_WRAP_BOTH(Ssend_init, record_send<Operation::synchronous_send>, persistent)
ORRERY_WRAP_BOTH(Bsend, record_send<Operation::buffered_send>, blocking)
ORRERY_WRAP_BOTH(Ibsend, record_send<Operation::buffered_send>, nonblocking)
ORRERY_WRAP_BOTH(Bsend_init, record_send<Operation::buffered_send>, persistent)
ORRERY_WRAP_BOTH(Recv, record_receive, blocking)
ORRERY_WRAP_BOTH(Irecv, record_receive, nonblocking)
ORRERY_WRAP_BOTH(Recv_init, record_receive, persistent)
ORRERY_WRAP_BOTH(Sendrecv, send_and_receive<8>, blocking)
ORRERY_WRAP_BOTH(Isendrecv, send_and_receive<8>, nonblocking)
ORRERY_WRAP_BOTH(Sendrecv_replace, send_and_receive<5>, blocking)
ORRERY_WRAP_BOTH(Isendrecv_replace, send_and_receive<5>, nonblocking)
ORRERY_WRAP(Probe, record_probe<false>, blocking)
ORRERY_WRAP(Iprobe, record_probe<false>, polling)
ORRERY_WRAP(Mprobe, record_probe<true>, blocking)
ORRERY_WRAP(Improbe, record_probe<true>, polling)
ORRERY_WRAP_BOTH(Mrecv, receive_probed, blocking)
ORRERY_WRAP_BOTH(Imrecv, receive_probed, nonblocking)

}  // namespace orrery::recorder
