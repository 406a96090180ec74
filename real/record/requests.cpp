#include "real/record/invocation.hpp"

// Starting, ending and freeing requests.

namespace orrery::recorder {
namespace {

/// The request handles of a wait or test, copied before MPI clears those that complete.
class Handles {
 public:
  Handles(Invocation& call, int count, Word array) : call_(call) {
    handles_.resize(std::max(count, 0));
    for (int index = 0; index < count; ++index) handles_[index] = call.abi.handle_in(array, index);
    const auto only = count == 1 ? requests_.find(handles_.front()) : requests_.end();
    if (only != requests_.end()) call.waits_for(only->second.call);
  }

  /// `index` is negative where no request was active.
  void end(int index, Word statuses, int status_index) {
    if (index < 0 || index >= std::ssize(handles_)) return;
    auto request = requests_.lower_bound(handles_[index]);
    for (bool is_first = true; request != requests_.end() && request->first == handles_[index] &&
                               (is_first || request->second.ends_with_previous);
         is_first = false) {
      call_.end_request(request->second, statuses + status_index * call_.abi.status_bytes);
      request = requests_.erase(request);
    }
  }

  /// Keeps the call's time if it waited for that request, and the replay will not.
  void keep_if_unrecorded(int index) {
    if (index < 0 || index >= std::ssize(handles_)) return;
    const Word handle = handles_[index];
    const Recorder& recorder = call_.recorder;
    if (handle == call_.abi.no_request || requests_.contains(handle) ||
        recorder.persistent.contains(handle))
      return;
    const auto known = recorder.unrecorded.find(handle);
    if (known == recorder.unrecorded.end()) return call_.keep();
    if (const std::optional<Unmodelled>& as = known->second) call_.keep(*as);
  }

  void keep_if_any_unrecorded() {
    for (int index = 0; index < std::ssize(handles_); ++index) keep_if_unrecorded(index);
  }

  void found_nothing() {
    call_.found_nothing();
    if (std::ranges::none_of(handles_, [&](Word handle) { return requests_.contains(handle); }))
      keep_if_any_unrecorded();
  }

 private:
  static thread_local inline std::vector<Word> handles_;
  Invocation& call_;
  std::multimap<Word, Request>& requests_ = call_.recorder.requests;
};

/// A test has its flag where a wait has its status. Returns the statuses, if any request completed.
std::optional<Word> forward_with_statuses(Invocation& call, Handles& handles, std::size_t position,
                                          int count) {
  const bool polls = call.manner() == Manner::polling;
  const std::size_t status_position = position + (polls ? 1 : 0);
  call.need_statuses(status_position, count);
  if (!call.forward()) return std::nullopt;
  if (!polls || *pointer_of<int>(call.arguments[position]) != 0)
    return call.arguments[status_position];
  handles.found_nothing();
  return std::nullopt;
}

void end_each(Invocation& call, int count, std::size_t requests_position) {
  Handles handles(call, count, call.arguments.at(requests_position));
  const auto statuses = forward_with_statuses(call, handles, requests_position + 1, count);
  if (!statuses) return;
  handles.keep_if_any_unrecorded();
  for (int index = 0; index < count; ++index) handles.end(index, *statuses, index);
}

void end_one(Invocation& call) { end_each(call, 1, 0); }

void end_all(Invocation& call) { end_each(call, int_of(call.arguments[0]), 1); }

void end_any(Invocation& call) {
  const auto [count, requests, index] = call.first<3>();
  Handles handles(call, int_of(count), requests);
  const auto status = forward_with_statuses(call, handles, 3, 1);
  if (!status) return;
  handles.keep_if_unrecorded(*pointer_of<int>(index));
  handles.end(*pointer_of<int>(index), *status, 0);
}

void end_some(Invocation& call) {
  const auto [count, requests, ended, indices] = call.first<4>();
  Handles handles(call, int_of(count), requests);
  call.need_statuses(4, int_of(count));
  if (!call.forward()) return;
  if (*pointer_of<int>(ended) == 0) handles.found_nothing();
  const std::span all(pointer_of<int>(indices), std::max(*pointer_of<int>(ended), 0));
  for (const int index : all) handles.keep_if_unrecorded(index);
  for (int status = 0; const int index : all) handles.end(index, call.arguments[4], status++);
}

/// MPI_Request_get_status frees no request, so the wait or test that follows is recorded instead.
void get_status(Invocation& call) {
  const Word handle = call.arguments[0];
  Handles handles(call, 1, reinterpret_cast<Word>(&handle));
  if (call.forward()) handles.found_nothing();
}

void start_persistent(Invocation& call, int count, Word array) {
  if (!call.forward()) return;
  for (int index = 0; index < count; ++index) {
    const auto known = call.recorder.persistent.find(call.abi.handle_in(array, index));
    if (known != call.recorder.persistent.end())
      call.recorder.requests.emplace(known->first, call.start_request(known->second));
  }
}

void start_one(Invocation& call) { start_persistent(call, 1, call.arguments[0]); }

void start_all(Invocation& call) {
  start_persistent(call, int_of(call.arguments[0]), call.arguments[1]);
}

void cancel(Invocation& call) {
  const auto request = call.recorder.requests.find(call.abi.handle_in(call.arguments[0], 0));
  if (request != call.recorder.requests.end()) request->second.may_be_cancelled = true;
  call.forward();
}

void free_request(Invocation& call) {
  const Word handle = call.abi.handle_in(call.arguments[0], 0);
  call.recorder.persistent.erase(handle);
  if (const auto freed = call.recorder.requests.extract(handle); !freed.empty()) {
    const Request& request = freed.mapped();
    if (request.may_be_cancelled)
      call.add({.operation = Operation::cancelled, .request = request.call.request});
    call.recorder.free_request_number(request.call.request);
  }
  call.forward();
}

}  // namespace

ORRERY_WRAP(Wait, end_one, blocking)
ORRERY_WRAP(Test, end_one, polling)
ORRERY_WRAP(Waitall, end_all, blocking)
ORRERY_WRAP(Testall, end_all, polling)
ORRERY_WRAP(Waitany, end_any, blocking)
ORRERY_WRAP(Testany, end_any, polling)
ORRERY_WRAP(Waitsome, end_some, blocking)
ORRERY_WRAP(Testsome, end_some, polling)
ORRERY_WRAP(Request_get_status, get_status, polling)
ORRERY_WRAP(Start, start_one, blocking)
ORRERY_WRAP(Startall, start_all, blocking)
ORRERY_WRAP(Cancel, cancel, blocking)
ORRERY_WRAP(Request_free, free_request, blocking)

}  // namespace orrery::recorder
