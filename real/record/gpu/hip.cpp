#include <cmath>
#include <deque>

#include "real/record/gpu/waits.hpp"

// HIP's runtime is a shared library, so its calls are wrapped. Two events around each launch give
// the times of its work, with every version of ROCm.

namespace orrery::recorder {
namespace {

using recording::Work;

class Hip final : public GpuRuntime {
 public:
  Hip()
      : GpuRuntime({GpuFunction("hipGetDevice"), GpuFunction("hipDeviceGetName"),
                    GpuFunction("hipDeviceGetPCIBusId"), GpuFunction("hipStreamGetFlags"),
                    GpuFunction("hipStreamIsCapturing")}) {}

  // Asking HIP about the host's memory would leave an error for the program to find.
  bool holds(Word address) const override { return holder_of(address) != none; }

  int holder_of(Word address) const {
    const std::lock_guard lock(allocations_mutex_);
    const auto below = allocations_.lower_bound(address);
    return below != allocations_.end() && address < below->second.end ? below->second.gpu : none;
  }

  void note_allocation(Word address, std::size_t bytes) {
    const std::lock_guard lock(allocations_mutex_);
    if (bytes == 0) allocations_.erase(address);
    if (bytes > 0) allocations_[address] = {address + bytes, current_gpu()};
  }

  void before_launch(Word stream) override {
    const int gpu = current_gpu();
    opened_ = {.gpu = gpu, .launched_nanoseconds = monotonic_nanoseconds()};
    opened_.start = recorded_event(gpu, stream);
  }

  std::int64_t after_launch(Word stream, const NamedWork& launched) override {
    Bracket& bracket = brackets_.emplace_back(opened_);
    bracket.end = recorded_event(bracket.gpu, stream);
    bracket.named = launched;
    return bracket.named.work.launch = ++launches_;
  }

  void collect(bool is_last, const std::function<void(const NamedWork&)>& take) override {
    for (; !brackets_.empty(); brackets_.pop_front()) {
      if (query_.status(brackets_.front().end) == 0) {
        take(timed(brackets_.front()));
      } else if (!is_last) {
        break;
      }
    }
    // Older versions keep the result of every call as the last error, also that of a query.
    if (!is_last) current_gpu();
  }

 private:
  struct Bracket {
    int gpu = 0;
    std::int64_t launched_nanoseconds = 0;
    Word start = 0;
    Word end = 0;
    NamedWork named{};
  };

  struct Events {
    std::vector<Word> unused;
    /// The latest event whose time is known. HIP gives only differences, and those as floats.
    Word reference = 0;
    std::int64_t reference_nanoseconds = 0;
  };

  struct Allocation {
    Word end;
    int gpu;
  };

  Word recorded_event(int gpu, Word stream) {
    std::vector<Word>& unused = by_gpu_[gpu].unused;
    if (unused.empty()) create_(&unused.emplace_back(), 0U);
    const Word event = unused.back();
    unused.pop_back();
    record_(event, stream);
    return event;
  }

  std::int64_t nanoseconds_between(Word first, Word second) const {
    float milliseconds = 0;
    elapsed_(&milliseconds, first, second);
    return std::llround(1e6 * milliseconds);
  }

  // Work starts after its launch and has ended by now, which keeps the two clocks together.
  NamedWork timed(const Bracket& bracket) {
    Events& events = by_gpu_[bracket.gpu];
    const std::int64_t length =
        std::max<std::int64_t>(nanoseconds_between(bracket.start, bracket.end), 0);
    std::int64_t start = 0;
    if (events.reference != 0) {
      start = events.reference_nanoseconds + nanoseconds_between(events.reference, bracket.start);
      events.unused.push_back(events.reference);
    }
    start =
        std::max(std::min(start, monotonic_nanoseconds() - length), bracket.launched_nanoseconds);
    events.unused.push_back(bracket.start);
    events.reference = bracket.end;
    NamedWork named = bracket.named;
    named.work.start_nanoseconds = start;
    named.work.end_nanoseconds = events.reference_nanoseconds = start + length;
    return named;
  }

  GpuFunction create_{"hipEventCreateWithFlags"};
  GpuFunction record_{"hipEventRecord"};
  GpuFunction query_{"hipEventQuery"};
  GpuFunction elapsed_{"hipEventElapsedTime"};
  static thread_local Bracket opened_;
  std::deque<Bracket> brackets_;
  std::map<int, Events> by_gpu_;
  std::int64_t launches_ = 0;
  /// Memory is also allocated before a recording starts, when there is no other mutex.
  mutable std::mutex allocations_mutex_;
  std::map<Word, Allocation, std::greater<>> allocations_;
};

thread_local Hip::Bracket Hip::opened_;

Hip& hip() {
  static Hip& one = *new Hip;
  return one;
}

/// HIP may also be a layer over CUDA, which is then what is recorded.
bool uses_hip() {
  GpuRuntime* other = nullptr;
  return gpu_runtime.compare_exchange_strong(other, &hip()) || other == &hip();
}

template <int position>
Word stream_at(const Invocation& call) {
  Word stream = 0;
  if constexpr (position >= 0) stream = call.arguments[position];
  return stream == 0 && call.symbol().ends_with("_spt") ? per_thread_stream : stream;
}

void add_launch(Invocation& call, Word stream, const NamedWork& launched, bool blocks = false) {
  if (!uses_hip() || hip().is_capturing(stream)) return;
  GpuLog& log = call.recorder.gpus;
  const std::int64_t entered_nanoseconds = monotonic_nanoseconds();
  log.collect(false);
  const std::int32_t number = log.stream(stream);
  hip().before_launch(stream);
  const std::int64_t own_nanoseconds = monotonic_nanoseconds() - entered_nanoseconds;
  if (!call.forward()) return;
  call.discount(own_nanoseconds);
  call.add({.operation = Operation::launch},
           recording::GpuCall{
               .stream = number, .launch = hip().after_launch(stream, launched), .blocks = blocks});
}

/// A kernel is given by its function on the host, or by a module's handle.
template <int stream_position, bool is_of_module>
void launch_kernel(Invocation& call) {
  static void* const name_of_kernel =
      loaded_function(is_of_module ? "hipKernelNameRef" : "hipKernelNameRefByPtr");
  static auto& names = *new std::map<Word, std::string>;
  const Word stream = stream_at<stream_position>(call);
  const auto [known, is_new] = names.try_emplace(call.arguments[0], "kernel");
  if (is_new && name_of_kernel != nullptr) {
    if (const char* name =
            reinterpret_cast<const char* (*)(Word, Word)>(name_of_kernel)(known->first, stream))
      known->second = name;
  }
  add_launch(call, stream,
             {{.kind = is_communication(known->second) ? Work::communication : Work::kernel},
              known->second.c_str()});
}

void launch_graph(Invocation& call) { add_launch(call, stream_at<1>(call), {{}, "graph"}); }

/// `rows_position` is that of a second factor of the bytes, if there is one.
template <int source_position, int bytes_position, int stream_position, int rows_position = none>
void launch_copy(Invocation& call) {
  const int target = hip().holder_of(call.arguments[0]);
  const int source = hip().holder_of(call.arguments[source_position]);
  const Work kind = target == none     ? Work::to_host
                    : source == none   ? Work::to_device
                    : source == target ? Work::within_gpu
                                       : Work::between_gpus;
  Word bytes = call.arguments[bytes_position];
  if constexpr (rows_position != none) bytes *= call.arguments[rows_position];
  add_launch(call, stream_at<stream_position>(call),
             {{.kind = kind, .bytes = static_cast<std::int64_t>(bytes)}, name_of(kind)},
             stream_position == default_stream || call.symbol() == "hipMemcpyWithStream");
}

template <int stream_position>
void launch_fill(Invocation& call) {
  add_launch(call, stream_at<stream_position>(call),
             {{.kind = Work::fill, .bytes = static_cast<std::int64_t>(call.arguments[2])},
              name_of(Work::fill)});
}

template <Operation operation, int stream_position, int event_position = none>
void order(Invocation& call) {
  call.forward();
  if (active == nullptr || !uses_hip()) return;
  std::optional<Word> event;
  if constexpr (event_position != none) event = call.arguments[event_position];
  add_ordering(
      call, operation,
      stream_position == none ? std::nullopt : std::optional(stream_at<stream_position>(call)),
      event);
  if (operation >= Operation::synchronize && call.result == 0) call.recorder.gpus.collect(false);
}

int intercept_wait(Function& function, const Arguments& arguments, const void* /*frame*/) {
  return is_wanted(Operation::synchronize) ? intercept(function, arguments, nullptr)
                                           : call_real(function, arguments);
}

int intercept_launch(Function& function, const Arguments& arguments, const void* /*frame*/) {
  return intercept(function, arguments, nullptr);
}

int allocate(Function& function, const Arguments& arguments, const void* /*frame*/) {
  const int result = call_real(function, arguments);
  try {
    if (result == 0 && uses_hip())
      hip().note_allocation(*pointer_of<Word>(arguments[0]), arguments[1]);
  } catch (const std::exception& error) {
    give_up(error);
  }
  return result;
}

int release(Function& function, const Arguments& arguments, const void* frame) {
  hip().note_allocation(arguments[0], 0);
  return function.handler == nullptr ? call_real(function, arguments)
                                     : intercept_wait(function, arguments, frame);
}

using enum Operation;

}  // namespace

void look_for_hip() {
  if (gpu_runtime == nullptr && GpuFunction("hipGetDevice")) uses_hip();
}

#define ORRERY_WRAP_HIP(name, entry, handler, manner) \
  ORRERY_EXPORT_SYMBOL(hip##name, "hip" #name, entry, handler, manner, false)

/// For a function that has a second name in programs with a default stream for each thread.
#define ORRERY_WRAP_HIP_BOTH(name, entry, handler, manner) \
  ORRERY_WRAP_HIP(name, entry, handler, manner)            \
  ORRERY_EXPORT_SYMBOL(hip##name##_spt, "hip" #name, entry, handler, manner, false)

// Each dim3 takes two words.
ORRERY_WRAP_HIP_BOTH(LaunchKernel, intercept_launch, (launch_kernel<7, false>), blocking)
ORRERY_WRAP_HIP_BOTH(LaunchCooperativeKernel, intercept_launch, (launch_kernel<7, false>), blocking)
ORRERY_WRAP_HIP(ExtLaunchKernel, intercept_launch, (launch_kernel<7, false>), blocking)
ORRERY_WRAP_HIP(ModuleLaunchKernel, intercept_launch, (launch_kernel<8, true>), blocking)
ORRERY_WRAP_HIP(ExtModuleLaunchKernel, intercept_launch, (launch_kernel<8, true>), blocking)
ORRERY_WRAP_HIP_BOTH(GraphLaunch, intercept_launch, launch_graph, blocking)
ORRERY_WRAP_HIP_BOTH(Memcpy, intercept_launch, (launch_copy<1, 2, default_stream>), blocking)
ORRERY_WRAP_HIP(MemcpyHtoD, intercept_launch, (launch_copy<1, 2, default_stream>), blocking)
ORRERY_WRAP_HIP(MemcpyDtoH, intercept_launch, (launch_copy<1, 2, default_stream>), blocking)
ORRERY_WRAP_HIP(MemcpyDtoD, intercept_launch, (launch_copy<1, 2, default_stream>), blocking)
ORRERY_WRAP_HIP(MemcpyPeer, intercept_launch, (launch_copy<2, 4, default_stream>), blocking)
ORRERY_WRAP_HIP_BOTH(Memcpy2D, intercept_launch, (launch_copy<2, 4, default_stream, 5>), blocking)
ORRERY_WRAP_HIP_BOTH(MemcpyAsync, intercept_launch, (launch_copy<1, 2, 4>), blocking)
ORRERY_WRAP_HIP(MemcpyWithStream, intercept_launch, (launch_copy<1, 2, 4>), blocking)
ORRERY_WRAP_HIP(MemcpyHtoDAsync, intercept_launch, (launch_copy<1, 2, 3>), blocking)
ORRERY_WRAP_HIP(MemcpyDtoHAsync, intercept_launch, (launch_copy<1, 2, 3>), blocking)
ORRERY_WRAP_HIP(MemcpyDtoDAsync, intercept_launch, (launch_copy<1, 2, 3>), blocking)
ORRERY_WRAP_HIP(MemcpyPeerAsync, intercept_launch, (launch_copy<2, 4, 5>), blocking)
ORRERY_WRAP_HIP_BOTH(Memcpy2DAsync, intercept_launch, (launch_copy<2, 4, 7, 5>), blocking)
ORRERY_WRAP_HIP_BOTH(Memset, intercept_launch, launch_fill<default_stream>, blocking)
ORRERY_WRAP_HIP_BOTH(MemsetAsync, intercept_launch, launch_fill<3>, blocking)
ORRERY_WRAP_HIP_BOTH(EventRecord, intercept_launch, (order<record_event, 1, 0>), blocking)
ORRERY_WRAP_HIP(EventRecordWithFlags, intercept_launch, (order<record_event, 1, 0>), blocking)
ORRERY_WRAP_HIP_BOTH(StreamWaitEvent, intercept_launch, (order<wait_for_event, 0, 1>), blocking)
ORRERY_WRAP_HIP_BOTH(StreamSynchronize, intercept_wait, (order<synchronize, 0>), blocking)
ORRERY_WRAP_HIP_BOTH(StreamQuery, intercept_wait, (order<synchronize, 0>), polling)
ORRERY_WRAP_HIP(EventSynchronize, intercept_wait, (order<synchronize, none, 0>), blocking)
ORRERY_WRAP_HIP(EventQuery, intercept_wait, (order<synchronize, none, 0>), polling)
ORRERY_WRAP_HIP(DeviceSynchronize, intercept_wait, (order<synchronize_gpu, default_stream>),
                blocking)
ORRERY_WRAP_HIP(Malloc, allocate, nullptr, blocking)
ORRERY_WRAP_HIP(MallocAsync, allocate, nullptr, blocking)
ORRERY_WRAP_HIP(MallocFromPoolAsync, allocate, nullptr, blocking)
ORRERY_WRAP_HIP(MallocManaged, allocate, nullptr, blocking)
ORRERY_WRAP_HIP(ExtMallocWithFlags, allocate, nullptr, blocking)
ORRERY_WRAP_HIP(MemAddressReserve, allocate, nullptr, blocking)
ORRERY_WRAP_HIP(Free, release, (order<synchronize_gpu, default_stream>), blocking)
ORRERY_WRAP_HIP(FreeAsync, release, nullptr, blocking)

}  // namespace orrery::recorder
