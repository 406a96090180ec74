#include <algorithm>
#include <cstdlib>
#include <deque>
#include <utility>

#include "real/record/invocation.hpp"
#include "real/record/openings.hpp"
#include "support/random.hpp"

// The calls of NCCL, and of RCCL, which has the same names.

namespace orrery::recorder {
namespace {

struct UniqueId {
  std::array<char, 128> bytes;

  std::uint64_t hash() const { return std::hash<std::string_view>()({bytes.data(), bytes.size()}); }
};

const char* library_name() {
  static const char* const name = GpuFunction("hipGetDevice") ? "rccl" : "nccl";
  return name;
}

/// A communicator has the same identity in all its members.
class Communicators {
 public:
  struct Known {
    std::uint64_t identity = 0;
    long splits = 0;
    /// Set by its first call.
    std::int32_t number = none;
    int seats = 0;
  };

  /// A communicator that does not block may have no handle yet.
  void add(Word handle, std::uint64_t identity) {
    if (handle == 0) unnamed_.push_back(identity);
    if (handle != 0) known_[handle] = {identity};
  }

  void forget(Word handle) { known_.erase(handle); }

  Known& find(Word handle) {
    if (const auto known = known_.find(handle); known != known_.end()) return known->second;
    if (unnamed_.empty()) {
      throw std::runtime_error(
          "it uses a communicator of NCCL that comes from neither ncclCommInitRank nor "
          "ncclCommSplit; give each process one GPU");
    }
    Known& known = known_[handle] = {unnamed_.front()};
    unnamed_.pop_front();
    return known;
  }

  const Known& registered(Word handle, recording::RankWriter& writer) {
    Known& known = find(handle);
    if (known.number != none) return known;
    int seat = 0;
    GpuFunction("ncclCommCount")(handle, &known.seats);
    GpuFunction("ncclCommUserRank")(handle, &seat);
    known.number = writer.add_communicator({known.identity, known.seats, seat, library_name()});
    return known;
  }

 private:
  std::map<Word, Known> known_;
  std::deque<std::uint64_t> unnamed_;
};

/// The recorder's mutex guards them. They are never destroyed.
Communicators& communicators() {
  static auto& all = *new Communicators;
  return all;
}

long launcher_number(const char* variable, long otherwise) {
  const char* text = std::getenv(variable);
  return text == nullptr ? otherwise : std::strtol(text, nullptr, 10);
}

/// Without MPI, ranks are numbered as torchrun does it, or else by their first communicator.
void start_recording(int seats, int seat) {
  int version = 0;
  GpuFunction("ncclGetVersion")(&version);
  const bool is_numbered = launcher_number("WORLD_SIZE", 0) > 0;
  start_without_mpi({.rank = is_numbered ? launcher_number("RANK", seat) : seat,
                     .ranks = is_numbered ? launcher_number("WORLD_SIZE", seats) : seats,
                     .library = library_name(),
                     .version = std::string(library_name()[0] == 'r' ? "RCCL " : "NCCL ") +
                                std::to_string(version / 10000) + '.' +
                                std::to_string(version / 100 % 100) + '.' +
                                std::to_string(version % 100)});
}

constexpr int in_progress = 7;

bool has_succeeded(int result) { return result == 0 || result == in_progress; }

/// Its time counts as computing, or else lies before the recording.
template <class... Values>
int join_communicator(const char* name, const UniqueId& id, int seats, int seat, Word* handle,
                      Values... others) {
  const bool was_inside = std::exchange(is_inside, true);
  const int result = GpuFunction(name).status(handle, others...);
  try {
    if (has_succeeded(result) && !was_inside) start_recording(seats, seat);
    if (Recorder* recorder = active; recorder != nullptr && has_succeeded(result)) {
      const std::lock_guard lock(recorder->mutex);
      communicators().add(*handle, id.hash());
    }
  } catch (const std::exception& error) {
    give_up(error);
  }
  is_inside = was_inside;
  return result;
}

void split(Invocation& call) {
  const auto [parent, colour, key, made] = call.first<4>();
  call.forward();
  Communicators::Known& known = communicators().find(parent);
  const std::uint64_t identity =
      hashed({static_cast<long>(known.identity), known.splits++, int_of(colour)});
  if (has_succeeded(call.result.value_or(1)) && int_of(colour) >= 0)
    communicators().add(*pointer_of<Word>(made), identity);
}

void destroy(Invocation& call) {
  communicators().forget(call.arguments[0]);
  call.forward();
}

struct QueuedCall {
  Call call;
  Word stream;
};

/// The calls of this thread's open group, which are launched together as it ends.
thread_local std::vector<QueuedCall> group;
thread_local long open_groups = 0;

void launch_group(Invocation& call) {
  std::vector<QueuedCall> calls = std::exchange(group, {});
  std::ranges::stable_sort(calls, {}, &QueuedCall::stream);
  look_for_hip();
  require_cuda_traced();
  GpuRuntime* runtime = gpu_runtime;
  if (runtime == nullptr) throw std::runtime_error("it calls NCCL with neither CUDA nor HIP");
  const Word first = calls.front().stream;
  if (runtime->is_capturing(first))
    throw std::runtime_error(
        "it captures calls of NCCL in a graph; switch graphs off to record it");
  runtime->before_launch(first);
  call.forward();
  if (active == nullptr || !has_succeeded(call.result.value_or(1))) return;
  std::int64_t launch =
      runtime->after_launch(first, {{.kind = recording::Work::communication}, library_name()});
  for (const auto& [queued, stream] : calls) {
    call.add(queued, recording::GpuCall{.stream = call.recorder.gpus.stream(stream),
                                        .launch = std::exchange(launch, 0)});
  }
  call.recorder.gpus.collect(false);
}

/// The datatype follows the count. The peer or root, if any, comes just before the communicator,
/// and the stream just after it.
template <Operation operation, std::size_t count_position, std::size_t communicator_position>
void queue_call(Invocation& call) {
  using enum Operation;
  constexpr std::array type_bytes{1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1};
  constexpr bool has_peer = !is_collective(operation) || operation == bcast ||
                            operation == reduce || operation == gather || operation == scatter;
  const Arguments& given = call.arguments;
  const auto type = static_cast<unsigned>(given[count_position + 1]);
  if (given[communicator_position] == 0 || type >= type_bytes.size()) return;
  const auto& communicator =
      communicators().registered(given[communicator_position], call.recorder.writer);
  const int peer = has_peer ? int_of(given[communicator_position - 1]) : none;
  if (has_peer && (peer < 0 || peer >= communicator.seats)) return;
  group.push_back(
      {{.operation = operation,
        .site = call.site(),
        .communicator = communicator.number,
        .peer = peer,
        .tag = is_collective(operation) ? none : 0,
        .bytes = static_cast<std::int64_t>(given[count_position]) * type_bytes.at(type) *
                 (operation == reduce_scatter ? communicator.seats : 1),
        .buffer = recording::Buffer::stream},
       given[communicator_position + 1]});
  if (open_groups == 0) launch_group(call);
  if (open_groups > 0) call.forward();
}

void start_group(Invocation& call) { open_groups += call.forward() ? 1 : 0; }

void end_group(Invocation& call) {
  open_groups = std::max(open_groups - 1, 0L);
  if (open_groups == 0 && !group.empty()) return launch_group(call);
  call.forward();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int ncclCommInitRank(Word* handle, int seats, UniqueId id, int seat) {
  return join_communicator("ncclCommInitRank", id, seats, seat, handle, seats, id, seat);
}

extern "C" int ncclCommInitRankConfig(Word* handle, int seats, UniqueId id, int seat,
                                      void* options) {
  return join_communicator("ncclCommInitRankConfig", id, seats, seat, handle, seats, id, seat,
                           options);
}

extern "C" int ncclCommInitRankScalable(Word* handle, int seats, int seat, int count, UniqueId* ids,
                                        void* options) {
  return join_communicator("ncclCommInitRankScalable", ids != nullptr ? *ids : UniqueId(), seats,
                           seat, handle, seats, seat, count, ids, options);
}
// NOLINTEND(readability-identifier-naming)

#define ORRERY_WRAP_NCCL(name, handler) \
  ORRERY_EXPORT_SYMBOL(nccl##name, "nccl" #name, intercept, handler, blocking, false)

ORRERY_WRAP_NCCL(CommSplit, split)
ORRERY_WRAP_NCCL(CommDestroy, destroy)
ORRERY_WRAP_NCCL(GroupStart, start_group)
ORRERY_WRAP_NCCL(GroupEnd, end_group)
ORRERY_WRAP_NCCL(Send, (queue_call<Operation::send, 1, 4>))
ORRERY_WRAP_NCCL(Recv, (queue_call<Operation::receive, 1, 4>))
ORRERY_WRAP_NCCL(Bcast, (queue_call<Operation::bcast, 1, 4>))
ORRERY_WRAP_NCCL(Broadcast, (queue_call<Operation::bcast, 2, 5>))
ORRERY_WRAP_NCCL(Reduce, (queue_call<Operation::reduce, 2, 6>))
ORRERY_WRAP_NCCL(AllReduce, (queue_call<Operation::allreduce, 2, 5>))
ORRERY_WRAP_NCCL(ReduceScatter, (queue_call<Operation::reduce_scatter, 2, 5>))
ORRERY_WRAP_NCCL(AllGather, (queue_call<Operation::allgather, 2, 4>))
ORRERY_WRAP_NCCL(AlltoAll, (queue_call<Operation::alltoall, 2, 4>))
ORRERY_WRAP_NCCL(AllToAll, (queue_call<Operation::alltoall, 2, 4>))
ORRERY_WRAP_NCCL(Gather, (queue_call<Operation::gather, 2, 5>))
ORRERY_WRAP_NCCL(Scatter, (queue_call<Operation::scatter, 2, 5>))

}  // namespace orrery::recorder
