#include "real/devices/openmp.hpp"

#include <omp.h>

#include <map>
#include <mutex>
#include <stdexcept>

#include "real/workloads/kernels.hpp"
#include "support/error.hpp"

extern "C" void* llvm_omp_target_alloc_host(std::size_t bytes, int device_number);
extern "C" void llvm_omp_target_free_host(void* data, int device_number);

namespace orrery::real {
namespace {

using scenarios::DeviceKind;
using scenarios::Direction;

/// This asks a device, since only the device code knows what it was compiled for.
bool offloads_to_gpus() {
  static const bool answer = [] {
    bool gpu = false;
#pragma omp target parallel num_threads(1) device(0) map(from : gpu)
#if defined(__NVPTX__) || defined(__AMDGCN__)
    gpu = true;
#else
    gpu = false;
#endif
    return gpu;
  }();
  return answer;
}

void run_empty_region(int device_number) {
#pragma omp target parallel num_threads(1) device(device_number)
  {
  }
}

/// Which device each allocation is on: omp_target_memcpy must be told.
class Allocations {
 public:
  void add(const std::byte* data, long bytes, int number) {
    const std::scoped_lock lock(mutex_);
    by_first_byte_[data] = {data + bytes, number};
  }

  void remove(const std::byte* data) {
    const std::scoped_lock lock(mutex_);
    by_first_byte_.erase(data);
  }

  int device_of(const std::byte* data, int otherwise) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_first_byte_.lower_bound(data);
    return found != by_first_byte_.end() && data < found->second.end ? found->second.number
                                                                     : otherwise;
  }

 private:
  struct Extent {
    const std::byte* end;
    int number;
  };

  std::mutex mutex_;
  std::map<const std::byte*, Extent, std::greater<>> by_first_byte_;
};

Allocations& allocations() {
  static Allocations all;
  return all;
}

/// Does all work in the call, so its queues are always empty.
class OpenmpDevice final : public Device {
 public:
  OpenmpDevice(const scenarios::Run& run, int number, long threads)
      : number_(number), threads_(threads) {
    if (!on_gpu_) omp_set_teams_thread_limit(static_cast<int>(threads));
    kernels_ = open_kernels(openmp_table(), "api=openmp", run, {.device = *this, .number = number});
  }

  std::string name() const override { return "OpenMP offload device"; }
  std::string library() const override {
    return "OpenMP target, Clang " + std::to_string(__clang_major__);
  }
  bool shares_host_memory() const override { return !on_gpu_; }

  std::byte* allocate(Memory memory, long bytes) override {
    auto* data =
        static_cast<std::byte*>(memory == Memory::host ? llvm_omp_target_alloc_host(bytes, number_)
                                                       : omp_target_alloc(bytes, number_));
    if (data == nullptr) {
      throw InputError("OpenMP cannot allocate " + std::to_string(bytes) +
                       " bytes; choose a smaller run");
    }
    if (memory == Memory::device) allocations().add(data, bytes, number_);
    return data;
  }

  void release(Memory memory, std::byte* data) noexcept override {
    if (memory == Memory::host) return llvm_omp_target_free_host(data, number_);
    allocations().remove(data);
    omp_target_free(data, number_);
  }

  void copy(std::byte* to, const std::byte* from, long bytes, Direction direction,
            Queue /*queue*/) override {
    const auto place = [&](const std::byte* data, Direction when_on_host) {
      if (direction == when_on_host) return omp_get_initial_device();
      return direction == Direction::between_devices ? allocations().device_of(data, number_)
                                                     : number_;
    };
    copy_between_openmp_devices(to, place(to, Direction::to_host), from,
                                place(from, Direction::to_device), bytes);
  }

  void launch(std::span<const Launch> launches) override {
    if (threads_ == 1 || launches.size() == 1) {
      for (const Launch& launch : launches)
        launch.call.work_count > 0 ? kernels_->run(launch) : run_empty_region(number_);
      return;
    }
#pragma omp parallel for num_threads(threads_) schedule(static)
    for (const Launch& launch : launches) kernels_->run(launch);
  }

  Mark mark(Queue queue) override { return {queue}; }
  bool reached(Mark /*mark*/) override { return true; }
  void wait(Mark /*mark*/) override {}
  void order_after(Queue /*queue*/, Mark /*mark*/) override {}
  void synchronize(Queue /*queue*/) override {}

  void check_tasks() override {
    if (kernels_) kernels_->check();
  }

 private:
  int number_;
  long threads_;
  bool on_gpu_ = offloads_to_gpus();
  std::unique_ptr<Kernels> kernels_;
};

}  // namespace

long openmp_device_count(DeviceKind kind) {
  const int count = omp_get_num_devices();
  return count > 0 && offloads_to_gpus() == (kind == DeviceKind::gpu) ? count : 0;
}

std::unique_ptr<Device> make_openmp_device(const scenarios::Run& run, long number, long threads) {
  return std::make_unique<OpenmpDevice>(run, static_cast<int>(number), threads);
}

void copy_between_openmp_devices(std::byte* to, long to_number, const std::byte* from,
                                 long from_number, long bytes) {
  if (bytes > 0 && omp_target_memcpy(to, from, bytes, 0, 0, static_cast<int>(to_number),
                                     static_cast<int>(from_number)) != 0) {
    throw std::runtime_error("omp_target_memcpy failed");
  }
}

}  // namespace orrery::real
