#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

#include "real/record/gpu/waits.hpp"

// Programs link CUDA's runtime statically, so wrappers would miss them. Instead the driver calls
// InitializeInjection, and CUPTI then reports its calls and the times of all work. The numbers and
// offsets below are those of CUPTI's headers, which are the same in CUDA 12 and 13.

namespace orrery::recorder {
namespace {

using recording::Work;

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
constexpr int driver_domain = 1;

enum ActivityKind : std::uint8_t {
  plain_copy = 1,
  fill = 2,
  concurrent_kernel = 10,
  peer_copy = 22
};

template <class Value>
Value field_at(const void* record, std::size_t offset_bytes) {
  Value value{};
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(record) + offset_bytes,
              sizeof value);
  return value;
}

void* find_cupti() {
  std::vector<std::string> folders{""};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const char* home = std::getenv(variable)) folders.push_back(home);
  }
  folders.emplace_back("/usr/local/cuda");
  // The program's own copy comes first, since a process can have only one.
  for (const int mode : {RTLD_NOLOAD, 0}) {
    for (const std::string& folder : folders) {
      for (const char* below : {"/lib64/", "/extras/CUPTI/lib64/"}) {
        for (const char* name : {"libcupti.so.13", "libcupti.so.12"}) {
          const std::string path = (folder.empty() ? "" : folder + below) + name;
          if (void* library = ::dlopen(path.c_str(), RTLD_LAZY | mode)) return library;
        }
      }
    }
  }
  throw std::runtime_error(
      "libcupti.so of CUDA 12 or 13 was not found; set CUDA_HOME, or add its folder to "
      "LD_LIBRARY_PATH");
}

GpuFunction cupti(const char* name) {
  static void* const library = find_cupti();
  return GpuFunction(name, ::dlsym(library, name));
}

/// The latest launch that this thread made from inside NCCL.
thread_local std::int64_t nested_launch = 0;

class Cuda final : public GpuRuntime {
 public:
  Cuda()
      : GpuRuntime({GpuFunction("cuCtxGetDevice"), GpuFunction("cuDeviceGetName"),
                    GpuFunction("cuDeviceGetPCIBusId"), GpuFunction("cuStreamGetFlags"),
                    GpuFunction("cuStreamIsCapturing")}) {}

  bool holds(Word address) const override {
    constexpr int memory_type = 2;
    constexpr unsigned on_device = 2;
    unsigned type = 0;
    return pointer_attribute_.status(&type, memory_type, address) == 0 && type == on_device;
  }

  void before_launch(Word /*stream*/) override { nested_launch = 0; }
  std::int64_t after_launch(Word /*stream*/, const NamedWork& /*launched*/) override {
    return std::exchange(nested_launch, 0);
  }

  void collect(bool is_last, const std::function<void(const NamedWork&)>& take) override {
    if (is_last) cupti("cuptiActivityFlushAll")(1U);
    if (!has_news_ && !is_last) return;
    const std::lock_guard lock(mutex_);
    has_news_ = false;
    for (const NamedWork& work : timed_) take(work);
    timed_.clear();
    if (has_lost_work_ || (is_last && 2 * times_taken_ < launches)) {
      throw std::runtime_error(
          "CUPTI did not report the times of all kernels; switch off any other profiler, and let "
          "the program wait for its GPU before it ends");
    }
  }

  /// CUPTI calls this from a thread of its own.
  void read(void* buffer, std::size_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    try {
      for (void* record = nullptr; next_record_.status(buffer, bytes, &record) == 0;) add(record);
      std::size_t dropped = 0;
      cupti("cuptiActivityGetNumDroppedRecords")(Word{0}, 0U, &dropped);
      has_lost_work_ |= dropped > 0;
    } catch (const std::exception&) {
      has_lost_work_ = true;
    }
    has_news_ = true;
  }

  long launches = 0;

 private:
  static Work kind_of_copy(const void* record) {
    constexpr std::array kinds{
        Work::within_gpu, Work::to_device,  Work::to_host,    Work::to_device,  Work::to_host,
        Work::within_gpu, Work::within_gpu, Work::within_gpu, Work::within_gpu, Work::to_host};
    const auto kind = field_at<std::uint8_t>(record, 4);
    return kind < kinds.size() ? kinds.at(kind) : Work::between_gpus;
  }

  void add(const void* record) {
    const auto kind = field_at<std::uint32_t>(record, 0);
    NamedWork named{{.start_nanoseconds = field_at<std::int64_t>(record, 16),
                     .end_nanoseconds = field_at<std::int64_t>(record, 24)},
                    nullptr};
    recording::GpuWork& work = named.work;
    if (kind == concurrent_kernel) {
      const auto* given = field_at<const char*>(record, 104);
      const std::string_view name = given != nullptr ? given : "kernel";
      const auto known = names_.find(name);
      named.name = (known != names_.end() ? known : names_.emplace(name).first)->c_str();
      work.kind = is_communication(name) ? Work::communication : Work::kernel;
      work.launch = field_at<std::uint32_t>(record, 92);
    } else if (kind == plain_copy || kind == peer_copy || kind == fill) {
      constexpr std::uint8_t pageable = 1;
      work.kind = kind == fill ? Work::fill : kind_of_copy(record);
      work.launch = field_at<std::uint32_t>(record, kind == peer_copy ? 60 : 44);
      work.bytes = field_at<std::int64_t>(record, 8);
      work.blocks = kind == plain_copy && (field_at<std::uint8_t>(record, 5) == pageable ||
                                           field_at<std::uint8_t>(record, 6) == pageable);
      named.name = name_of(work.kind);
    }
    // Work that has not ended has no times.
    if (named.name == nullptr || work.end_nanoseconds < work.start_nanoseconds) return;
    timed_.push_back(named);
    ++times_taken_;
  }

  GpuFunction pointer_attribute_{"cuPointerGetAttribute"};
  GpuFunction next_record_ = cupti("cuptiActivityGetNextRecord");
  std::atomic<bool> has_news_ = false;
  /// Guards the rest.
  std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
  std::vector<NamedWork> timed_;
  long times_taken_ = 0;
  bool has_lost_work_ = false;
};

Cuda* cuda = nullptr;
/// Why the driver's calls are not traced.
std::string failure = "its driver did not call the recorder; unset CUDA_INJECTION64_PATH";

/// The offsets are those of the handles among the call's arguments.
struct DriverCall {
  std::string_view name;
  Operation operation;
  int stream_offset_bytes;
  int event_offset_bytes = none;
};

/// The stream is in the structure that the first argument points to.
constexpr int in_configuration = -3;

// The first entry whose name starts the function's name applies.
constexpr auto driver_calls = [] {
  using enum Operation;
  return std::to_array<DriverCall>(
      {{"cuLaunchKernelEx", launch, in_configuration},
       {"cuLaunchKernel", launch, 40},
       {"cuLaunchCooperativeKernelMultiDevice", launch, default_stream},
       {"cuLaunchCooperativeKernel", launch, 40},
       {"cuGraphLaunch", launch, 8},
       {"cuMemcpyAsync", launch, 24},
       {"cuMemcpyHtoDAsync", launch, 24},
       {"cuMemcpyDtoHAsync", launch, 24},
       {"cuMemcpyDtoDAsync", launch, 24},
       {"cuMemcpyHtoAAsync", launch, 32},
       {"cuMemcpyAtoHAsync", launch, 32},
       {"cuMemcpyPeerAsync", launch, 40},
       {"cuMemcpy2DAsync", launch, 8},
       {"cuMemcpy3DAsync", launch, 8},
       {"cuMemcpy3DPeerAsync", launch, 8},
       {"cuMemcpyBatchAsync_v2", launch, 56},
       {"cuMemcpyBatchAsync", launch, 64},
       {"cuMemcpy3DBatchAsync_v2", launch, 24},
       {"cuMemcpy3DBatchAsync", launch, 32},
       {"cuMemcpy", launch, default_stream},
       {"cuMemsetD8Async", launch, 24},
       {"cuMemsetD16Async", launch, 24},
       {"cuMemsetD32Async", launch, 24},
       {"cuMemsetD2D8Async", launch, 40},
       {"cuMemsetD2D16Async", launch, 40},
       {"cuMemsetD2D32Async", launch, 40},
       {"cuMemset", launch, default_stream},
       {"cuEventRecord", record_event, 8, 0},
       {"cuStreamWaitEvent", wait_for_event, 0, 8},
       {"cuStreamSynchronize", synchronize, 0},
       {"cuStreamQuery", synchronize, 0},
       {"cuEventSynchronize", synchronize, none, 0},
       {"cuEventQuery", synchronize, none, 0},
       {"cuCtxSynchronize", synchronize_gpu, default_stream},
       {"cuMemFree_v2", synchronize_gpu, default_stream},
       {"cuMemFreeHost", synchronize_gpu, default_stream}});
}();

struct TracedCall {
  const DriverCall& call;
  Function function;
  bool has_stream_per_thread;

  std::optional<Word> stream_in(const void* arguments) const {
    const int offset = call.stream_offset_bytes;
    if (offset == none) return std::nullopt;
    const Word stream = offset == default_stream ? 0
                        : offset == in_configuration
                            ? field_at<Word>(field_at<const void*>(arguments, 0), 32)
                            : field_at<Word>(arguments, offset);
    return stream == 0 && has_stream_per_thread ? per_thread_stream : stream;
  }
};

/// By CUPTI's number for the function. Threads may use it while the process exits.
std::array<TracedCall*, 2048> traced_calls{};

/// CUpti_CallbackData.
struct Callback {
  int has_returned;
  const char* function;
  const void* arguments;
  const int* result;
  const char* symbol;
  void* context;
  std::uint32_t context_number;
  std::uint64_t* own_data;
  std::uint32_t correlation;
};

void add_driver_call(Invocation& call, const TracedCall& traced, const Callback& data) {
  const auto [name, operation, stream_offset, event_offset] = traced.call;
  if (operation != Operation::launch) {
    return add_ordering(call, operation, traced.stream_in(data.arguments),
                        event_offset == none
                            ? std::nullopt
                            : std::optional(field_at<Word>(data.arguments, event_offset)));
  }
  const Word stream = traced.stream_in(data.arguments).value_or(0);
  if (call.result != 0) return;
  // Numbering a default stream takes a call of the driver.
  thread_local std::pair<void*, Word> last_place;
  thread_local std::int32_t last_stream = 0;
  if (std::exchange(last_place, {data.context, stream}) != std::pair(data.context, stream))
    last_stream = call.recorder.gpus.stream(stream);
  // The driver's calls for one call of the runtime may share their number.
  thread_local std::uint32_t previous = 0;
  const bool is_new = std::exchange(previous, data.correlation) != data.correlation;
  // Assumed for any host: on a Xeon with an H100, CUPTI took 1.3 to 2 µs of each launch.
  constexpr std::int64_t cupti_nanoseconds = 1'500;
  call.discount(cupti_nanoseconds);
  cuda->launches += name.starts_with("cuLaunch") ? 1 : 0;
  call.add({.operation = operation}, recording::GpuCall{.stream = last_stream,
                                                        .launch = is_new ? data.correlation : 0,
                                                        .blocks = name == "cuMemcpy"});
  call.recorder.gpus.collect(false);
}

void on_driver_call(void* /*user*/, int /*domain*/, std::uint32_t number,
                    const Callback* data) noexcept {
  TracedCall& traced = *traced_calls[number];
  // Not an object with a destructor: the driver is also called while a thread ends.
  alignas(Invocation) thread_local std::array<std::byte, sizeof(Invocation)> room;
  auto* call = reinterpret_cast<Invocation*>(room.data());
  try {
    if (data->has_returned == 0) {
      *data->own_data = 0;
      if (is_inside && traced.call.operation == Operation::launch)
        nested_launch = data->correlation;
      Recorder* recorder = active;
      if (is_inside || recorder == nullptr || gpu_runtime != cuda ||
          !is_wanted(traced.call.operation))
        return;
      std::construct_at(call, *recorder, traced.function, Arguments(), nullptr)->pause();
      *data->own_data = 1;
      is_inside = true;
    } else if (*data->own_data != 0) {
      const std::unique_ptr<Invocation, void (*)(Invocation*)> guard(call, [](Invocation* ended) {
        std::destroy_at(ended);
        is_inside = false;
      });
      if (!call->resume(*data->result)) return;
      add_driver_call(*call, traced, *data);
      call->finish();
    }
  } catch (const std::exception& error) {
    give_up(error);
  }
}

void trace_driver_calls() {
  Word subscriber = 0;
  cupti("cuptiSubscribe")(&subscriber, on_driver_call, Word{0});
  for (std::uint32_t number = 1; number < traced_calls.size(); ++number) {
    const char* name = nullptr;
    if (cupti("cuptiGetCallbackName").status(driver_domain, number, &name) != 0) continue;
    const std::string_view text = name;
    const auto* const call = std::ranges::find_if(
        driver_calls, [&](const DriverCall& known) { return text.starts_with(known.name); });
    if (call == driver_calls.end()) continue;
    const Manner manner = call->name.ends_with("Query") ? Manner::polling : Manner::blocking;
    traced_calls.at(number) = new TracedCall{*call,
                                             {name, call->name.data(), nullptr, manner, false},
                                             text.ends_with("_ptsz") || text.ends_with("_ptds")};
    cupti("cuptiEnableCallback")(1U, subscriber, driver_domain, number);
  }
}

void trace_work() {
  // One that is not there counts as a dropped record.
  const auto give_buffer = +[](void** buffer, std::size_t* bytes, std::size_t* most_records) {
    *bytes = std::size_t{1} << 20;
    *buffer = std::malloc(*bytes);
    *most_records = 0;
  };
  const auto take_buffer = +[](Word, std::uint32_t, void* buffer, std::size_t, std::size_t bytes) {
    cuda->read(buffer, bytes);
    std::free(buffer);
  };
  cupti("cuptiActivityRegisterTimestampCallback")(monotonic_nanoseconds);
  cupti("cuptiActivityRegisterCallbacks")(give_buffer, take_buffer);
  for (const int kind : {concurrent_kernel, plain_copy, peer_copy, fill})
    cupti("cuptiActivityEnable")(kind);
}

// A failure shows later, if the program uses CUDA at all.
[[gnu::constructor]] void ask_for_injection() {
  Dl_info own{};
  if (std::getenv(recording::folder_variable) != nullptr &&
      ::dladdr(reinterpret_cast<void*>(&ask_for_injection), &own) != 0)
    std::ignore = ::setenv(injection_variable, own.dli_fname, 0);
}

}  // namespace

void require_cuda_traced() {
  if (gpu_runtime != nullptr) return;
  const GpuFunction state_of("cuDevicePrimaryCtxGetState");
  unsigned flags = 0;
  int is_active = 0;
  for (int gpu = 0; is_active == 0 && state_of.status(gpu, &flags, &is_active) == 0;) ++gpu;
  if (is_active != 0) throw std::runtime_error("the program uses CUDA, but " + failure);
}

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming)
  if (std::getenv(recording::folder_variable) == nullptr) return 1;
  try {
    cuda = new Cuda;
    trace_work();
    trace_driver_calls();
    gpu_runtime = cuda;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  return 1;
}

}  // namespace orrery::recorder
