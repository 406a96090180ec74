#include "real/record/invocation.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace orrery::recorder {
namespace {

/// A failure of the recorder must not take the program with it.
int record(Function& function, const Arguments& arguments, const void* frame) {
  std::optional<Invocation> call;
  try {
    if (Recorder* recorder = active) {
      function.handler(call.emplace(*recorder, function, arguments, frame));
      call->finish();
    }
  } catch (const std::exception& error) {
    if (call && call->is_forwarding) throw;
    give_up(error);
  }
  const std::optional<int> result = call ? call->result : std::nullopt;
  call.reset();
  return result ? *result : call_real(function, arguments);
}

}  // namespace

std::atomic<Recorder*> active = nullptr;
constinit thread_local bool is_inside = false;
constinit thread_local bool takes_part = false;

void give_up(const std::exception& error) {
  active = nullptr;
  const char* folder = std::getenv(recording::folder_variable);
  leave_refusal(folder != nullptr ? folder : ".", error.what());
}

int call_real(Function& function, const Arguments& arguments) {
  if (function.real.load(std::memory_order_relaxed) == nullptr)
    function.real = is_of_mpi(function.symbol) ? real_function(function.symbol)
                                               : loaded_function(function.symbol);
  if (void* real = function.real.load(std::memory_order_relaxed))
    return call_function(real, arguments);
  std::fprintf(stderr, "orrery record: the program's libraries have no %s\n", function.symbol);
  return 1;
}

int intercept(Function& function, const Arguments& arguments, const void* frame) {
  if (is_inside) return call_real(function, arguments);
  // An error handler of the program's may throw through MPI.
  const std::unique_ptr<bool, void (*)(bool*)> guard(&is_inside, [](bool* flag) { *flag = false; });
  is_inside = true;
  return record(function, arguments, frame);
}

Invocation::Invocation(Recorder& own_recorder, Function& function, const Arguments& given,
                       const void* frame)
    : recorder(own_recorder), arguments(given), function_(function), frame_(frame) {
  recording::Activity& activity = recorder.files.activity();
  std::strncpy(activity.function.data(), function.name, activity.function.size() - 1);
  activity.is_inside = 1;
  activity.peer = activity.tag = none;
}

std::int64_t Invocation::count_of(Word word) const {
  return function_.is_large ? static_cast<std::int64_t>(word) : int_of(word);
}

std::int64_t Invocation::count_in(Word array, long index) const {
  return function_.is_large ? pointer_of<std::int64_t>(array)[index]
                            : pointer_of<int>(array)[index];
}

void Invocation::need_statuses(std::size_t position, long count) {
  if (arguments.at(position) != abi.ignored_status) return;
  thread_local std::vector<Word> room;
  room.resize(std::max(count, 1L) * abi.status_bytes / sizeof(Word) + 1);
  arguments[position] = reinterpret_cast<Word>(room.data());
}

void Invocation::waits_for(const Call& call) {
  if (is_collective(call.operation)) return;
  recorder.files.activity().peer = call.peer;
  recorder.files.activity().tag = call.tag;
}

bool Invocation::forward() {
  pause();
  is_forwarding = true;
  const int returned = call_real(function_, arguments);
  is_forwarding = false;
  return resume(returned) && returned == 0;
}

bool Invocation::resume(int returned) {
  result = returned;
  lock_.lock();
  recorder.ledger.note_return(times_);
  return active != nullptr;
}

recording::Buffer Invocation::buffer_at(std::initializer_list<std::size_t> positions) const {
  const GpuRuntime* runtime = gpu_runtime;
  const auto is_on_gpu = [&](std::size_t position) {
    return runtime->holds(arguments.at(position));
  };
  return runtime != nullptr && std::ranges::any_of(positions, is_on_gpu) ? recording::Buffer::gpu
                                                                         : recording::Buffer::host;
}

std::int32_t Invocation::site() {
  if (!site_) site_ = recorder.sites.current(function_.name, frame_, recorder.writer);
  return *site_;
}

recording::Interval Invocation::take_time_before(Call& call) {
  takes_part = true;
  call.continues = std::exchange(has_added_, true);
  if (call.buffer != recording::Buffer::stream) call.site = site();
  if (!call.continues)
    times_.before.aside.overtaking_calls = recorder.writer.calls() - earlier_calls_;
  return std::exchange(times_.before, {});
}

void Invocation::add(Call call, std::span<const recording::Share> shares) {
  const recording::Interval before = take_time_before(call);
  recorder.writer.add_call(call, before, shares);
}

void Invocation::add(Call call, recording::GpuCall on_gpu) {
  const recording::Interval before = take_time_before(call);
  on_gpu.entered_nanoseconds = times_.entered_nanoseconds;
  on_gpu.returned_nanoseconds = times_.returned_nanoseconds;
  recorder.writer.add_call(call, before, on_gpu);
}

void Invocation::keep(const Unmodelled& as) {
  if (!kept_) recorder.ledger.keep(times_, kept_.emplace(as));
}

void Invocation::start_unrecorded(std::size_t position) {
  if (manner() != Manner::blocking)
    recorder.unrecorded.insert_or_assign(abi.handle_in(arguments.at(position), 0), kept_);
}

void Invocation::start(Transfer transfer, std::size_t position) {
  const auto handle = [&] { return abi.handle_in(arguments.at(position), 0); };
  if (manner() == Manner::blocking) {
    add(transfer.call, transfer.shares);
  } else if (manner() == Manner::nonblocking) {
    recorder.requests.emplace(handle(), start_request(transfer));
  } else {
    // A persistent collective has an MPI_Info argument before its request.
    if (is_collective(transfer.call.operation)) ++position;
    recorder.persistent.insert_or_assign(handle(), std::move(transfer));
  }
}

Request Invocation::start_request(const Transfer& transfer) {
  Request request{transfer.call, transfer.communicator};
  request.call.request = recorder.take_request_number();
  add(request.call, transfer.shares);
  return request;
}

void Invocation::end_request(const Request& request, Word status) {
  Call end{.operation = Operation::wait, .request = request.call.request};
  if (request.may_be_cancelled && was_cancelled(status)) {
    end.operation = Operation::cancelled;
  } else if (request.call.operation == Operation::receive &&
             (request.call.peer == none || request.call.tag == none)) {
    const auto [source, tag] = abi.envelope_in(status);
    end.peer = request.communicator->world_rank(source);
    end.tag = std::max(tag, none);
  }
  add(end);
  recorder.free_request_number(end.request);
}

void Invocation::finish() {
  using enum Ledger::Outcome;
  // A rank that is killed between two polls was waiting too.
  recorder.files.activity().is_inside = is_empty_poll_ ? 1 : 0;
  // Only a call that the replay knows may lose its measured time.
  recorder.ledger.leave(times_,
                        has_added_       ? modelled
                        : is_empty_poll_ ? empty_poll
                                         : local,
                        function_.name);
}

}  // namespace orrery::recorder
