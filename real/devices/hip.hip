#include <array>
#include <cstdio>
#include <optional>
#include <type_traits>

#include "nbody/gpu/runtime.hpp"
#include "real/devices/hip.hpp"
#include "real/devices/hip_topology.hpp"
#include "real/workloads/kernels.hpp"

#ifdef __NVCC__
#define hipDeviceScheduleAuto cudaDeviceScheduleAuto
#define hipSetDeviceFlags cudaSetDeviceFlags
#endif

namespace orrery::real {
namespace {

using nbody::check_hip;

/// A destructor cannot throw, and must not hide the failure.
void check_release(hipError_t status) {
  if (status == hipSuccess || std::uncaught_exceptions() > 0) return;
  std::fprintf(stderr, "warning: cannot release a GPU resource: %s\n", hipGetErrorString(status));
}

struct Destroy {
  void operator()(hipStream_t stream) const { check_release(hipStreamDestroy(stream)); }
  void operator()(hipEvent_t event) const { check_release(hipEventDestroy(event)); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy>;

__global__ void do_nothing() {}

class Stream {
 public:
  /// Creates a stream on the current GPU, unless the caller lends one.
  explicit Stream(std::optional<hipStream_t> borrowed) : handle_(borrowed.value_or(nullptr)) {
    if (!borrowed) {
      check_hip(hipStreamCreateWithFlags(&handle_, hipStreamNonBlocking), "make a stream");
      owned_.reset(handle_);
    }
    for (Owned<hipEvent_t>& event : events_) {
      hipEvent_t made = nullptr;
      check_hip(hipEventCreateWithFlags(&made, hipEventDisableTiming), "make an event");
      event.reset(made);
    }
  }

  hipStream_t handle() const { return handle_; }

  long mark() {
    check_hip(hipEventRecord(event(++serial_), handle_), "record an event");
    return serial_;
  }

  /// Events are reused cyclically, so waiting for an old mark may wait for a later one. That is
  /// safe, if slower.
  hipEvent_t event(long serial) const { return events_[serial % events_.size()].get(); }

 private:
  hipStream_t handle_;
  Owned<hipStream_t> owned_;
  std::array<Owned<hipEvent_t>, 256> events_;
  long serial_ = 0;
};

class HipDevice : public Device {
 public:
  /// `index` must be the current GPU.
  HipDevice(const scenarios::Run& run, int index, std::optional<hipStream_t> compute)
      : index_(index), compute_(compute), transfer_(std::nullopt) {
    kernels_ =
        open_kernels(hip_table(), "GPUs", run, {.device = *this, .stream = compute_.handle()});
  }

  std::string name() const override {
    hipDeviceProp_t properties{};
    check_hip(hipGetDeviceProperties(&properties, index_), "read the GPU's name");
    return properties.name;
  }

  std::string library() const override {
    int version = 0;
    check_hip(hipRuntimeGetVersion(&version), "read the GPU runtime's version");
#ifdef __NVCC__
    return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
#else
    return "HIP " + std::to_string(version / 10'000'000) + "." +
           std::to_string(version / 100'000 % 100);
#endif
  }

  bool shares_host_memory() const override { return false; }

  std::byte* allocate(Memory memory, long bytes) override {
    select();
    void* data = nullptr;
    check_hip(memory == Memory::host ? hipHostMalloc(&data, bytes, hipHostMallocPortable)
                                     : hipMalloc(&data, bytes),
              memory == Memory::host ? "allocate pinned memory" : "allocate GPU memory");
    return static_cast<std::byte*>(data);
  }

  void release(Memory memory, std::byte* data) noexcept override {
    check_release(memory == Memory::host ? hipHostFree(data) : hipFree(data));
  }

  void copy(std::byte* to, const std::byte* from, long bytes, scenarios::Direction,
            Queue queue) override {
    if (bytes == 0) return;
    check_hip(hipMemcpyAsync(to, from, bytes, hipMemcpyDefault, stream(queue).handle()),
              "copy GPU memory");
  }

  void launch(std::span<const Launch> launches) override {
    select();
    for (const Launch& launch : launches) {
      if (launch.call.work_count > 0) {
        kernels_->run(launch);
      } else {
        nbody::check_launch("launch a kernel",
                            [&] { do_nothing<<<1, 1, 0, compute_.handle()>>>(); });
      }
    }
  }

  Mark mark(Queue queue) override { return {queue, stream(queue).mark()}; }

  bool reached(Mark mark) override {
    const hipError_t status = mark.serial == 0 ? hipSuccess : hipEventQuery(event(mark));
    if (status != hipErrorNotReady) check_hip(status, "ask for the GPU's progress");
    return status == hipSuccess;
  }

  void wait(Mark mark) override {
    if (mark.serial != 0) check_hip(hipEventSynchronize(event(mark)), "wait for the GPU");
  }

  void order_after(Queue queue, Mark mark) override {
    if (mark.serial == 0) return;
    check_hip(hipStreamWaitEvent(stream(queue).handle(), event(mark), 0), "order GPU work");
  }

  void synchronize(Queue queue) override {
    check_hip(hipStreamSynchronize(stream(queue).handle()), "wait for the GPU");
  }

  void check_tasks() override {
    if (kernels_) kernels_->check();
  }

 private:
  /// The current GPU is a per-thread setting, and one thread may drive several GPUs.
  void select() const { check_hip(hipSetDevice(index_), "select the GPU"); }

  Stream& stream(Queue queue) {
    select();
    return queue == Queue::compute ? compute_ : transfer_;
  }

  hipEvent_t event(Mark mark) { return stream(mark.queue).event(mark.serial); }

  int index_;
  Stream compute_;
  Stream transfer_;
  std::unique_ptr<Kernels> kernels_;
};

}  // namespace

long hip_device_count() {
  int count = 0;
  // A node without a GPU or its driver answers with an error.
  return hipGetDeviceCount(&count) == hipSuccess ? count : 0;
}

std::unique_ptr<Device> make_hip_device(const scenarios::Run& run, long index) {
  check_hip(hipSetDevice(static_cast<int>(index)), "select the GPU");
  // LLVM's OpenMP runtime, if linked in, has set waits to sleep, which costs 100 us or more each.
  check_hip(hipSetDeviceFlags(hipDeviceScheduleAuto), "choose how to wait for the GPU");
  join_hip_peers(index);
  return std::make_unique<HipDevice>(run, static_cast<int>(index), std::nullopt);
}

std::unique_ptr<Device> make_hip_device_on(const scenarios::Run& run, void* stream) {
  int index = 0;
  check_hip(hipGetDevice(&index), "find the current GPU");
  // StarPU enables peer access for its CUDA workers, but not for its HIP ones.
  join_hip_peers(index);
  return std::make_unique<HipDevice>(run, index, static_cast<hipStream_t>(stream));
}

}  // namespace orrery::real
